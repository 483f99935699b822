"""Offsets into normalized text, in the units that different tools count."""

import operator
from typing import Any

import numpy as np

from bytecite.citations.marks import UNMARKED, Flags, Marks, is_inside_scalar, scalar_starts
from bytecite.errors import Code, IngestError
from bytecite.spans import NormalizedSpan

UNITS = ("byte", "scalar", "utf16", "grapheme")

_FIRST_ASTRAL_LEAD = 0xF0


def integers(start: Any, end: Any, code: Code = Code.INVALID_NORMALIZED_SPAN) -> tuple[int, int]:
    """Accept integers of any library, but neither `bool` nor `float`."""
    if type(start) is int and type(end) is int:
        return start, end
    if any(isinstance(offset, bool) or not hasattr(offset, "__index__") for offset in (start, end)):
        raise IngestError(code, "A span's ends must be integers.")
    return operator.index(start), operator.index(end)


def checked_span(text: bytes | memoryview, span: NormalizedSpan) -> tuple[int, int]:
    """Return a span's ends, or raise `InvalidNormalizedSpan`."""
    if not isinstance(span, NormalizedSpan):
        raise _invalid(f"Expected a NormalizedSpan, not a {type(span).__name__}.")
    start, end = integers(*span)
    if not 0 <= start < end <= len(text):
        raise _invalid(f"[{start}, {end}) is not a nonempty range within {len(text)} bytes of text.")
    if is_inside_scalar(text, start) or is_inside_scalar(text, end):
        raise _invalid(f"[{start}, {end}) starts or ends inside a character. Its unit is the UTF-8 byte.")
    return start, end


class Units:
    """Converts offsets into one text. Each unit is indexed when it is first used."""

    def __init__(self, text: bytes) -> None:
        self._text = text
        self._marks: dict[str, Marks] = {}

    def convert(self, start: int, end: int, from_unit: str, to_unit: str) -> tuple[int, int]:
        start, end = integers(start, end)
        given, wanted = self._marks_of(from_unit), self._marks_of(to_unit)
        length = given.last if given else len(self._text)
        if not 0 <= start <= end <= length:
            raise _invalid(f"[{start}, {end}) is not a range within the text's {length} {from_unit} units.")
        converted = []
        for offset in (start, end):
            position = given.offset_of(offset) if given else offset
            if is_inside_scalar(self._text, position):
                raise _invalid(f"The {from_unit} offset {offset} is inside a character.")
            converted.append(wanted.number_of(position) if wanted else position)
            if converted[-1] == UNMARKED:
                raise _invalid(f"The {from_unit} offset {offset} is inside a grapheme cluster.")
        return converted[0], converted[1]

    def _marks_of(self, unit: str) -> Marks | None:
        if unit == "byte":
            return None
        if unit not in self._marks:
            self._marks[unit] = Marks(_unit_starts(self._text, unit))
        return self._marks[unit]


def _unit_starts(text: bytes, unit: str) -> Flags:
    if unit not in UNITS:
        raise _invalid(f"The unit must be one of {', '.join(UNITS)}.")
    if unit == "grapheme":
        from bytecite.citations.cluster_edges import cluster_starts

        return cluster_starts(text)
    starts = scalar_starts(text)
    if unit == "utf16":  # a low surrogate is marked inside its scalar, where no offset may fall
        starts[1:] |= np.frombuffer(text, np.uint8) >= _FIRST_ASTRAL_LEAD
    return starts


def _invalid(message: str) -> IngestError:
    return IngestError(Code.INVALID_NORMALIZED_SPAN, message)
