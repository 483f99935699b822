"""Half-open byte ranges. Each coordinate space has its own type, and the two never compare equal."""

from collections.abc import Iterator
from dataclasses import dataclass


@dataclass(frozen=True, slots=True, order=True)
class NormalizedSpan:
    """UTF-8 bytes of the normalized text."""

    start: int
    end: int

    def __iter__(self) -> Iterator[int]:
        return iter((self.start, self.end))


@dataclass(frozen=True, slots=True, order=True)
class SourceSpan:
    """Bytes of the source, counting any byte-order mark."""

    start: int
    end: int

    def __iter__(self) -> Iterator[int]:
        return iter((self.start, self.end))
