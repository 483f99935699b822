"""Half-open byte ranges. Each coordinate space has its own type, and the two never compare equal."""

from itertools import repeat
from typing import Any, NamedTuple, Self


class _Span(NamedTuple):
    start: int
    end: int


class _TypedSpan(_Span):
    """A tuple underneath, since nothing else that is immutable can be made as quickly in bulk."""

    __slots__ = ()

    @classmethod
    def many(cls, starts: Any, ends: Any) -> list[Self]:
        """Make spans from two arrays."""
        return list(map(tuple.__new__, repeat(cls), zip(starts.tolist(), ends.tolist(), strict=True)))

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and tuple.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return tuple.__hash__(self)


class NormalizedSpan(_TypedSpan):
    """UTF-8 bytes of the normalized text."""

    __slots__ = ()


class SourceSpan(_TypedSpan):
    """Bytes of the source, counting any byte-order mark."""

    __slots__ = ()
