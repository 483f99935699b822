"""Cleaning a `str`, with a map in its own indices."""

import re
from dataclasses import dataclass

import numpy as np

from bytecite.boundary.normalize import normalize
from bytecite.columns.texts import Bytes, Int32s, Texts, frozen
from bytecite.errors import Code, IngestError
from bytecite.maps.chain import Chain
from bytecite.maps.offset_map import (
    NORMALIZED_END,
    NORMALIZED_START,
    SOURCE_END,
    SOURCE_START,
    WIDTH,
    OffsetMap,
)
from bytecite.policy import TextIngestPolicy

_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_POLICY = TextIngestPolicy.large()


@dataclass(frozen=True, slots=True)
class CleanedText:
    """Cleaned text, and its map to the raw text. Both sides of the map count `str` indices."""

    text: str
    offset_map: OffsetMap

    def clean_to_raw(self, index: int) -> int:
        """Where the character at `index` starts in the raw text, or for `len(text)` where the last ends."""
        return self.clean_span_to_raw_span(index, index)[0]

    def clean_span_to_raw_span(self, start: int, end: int) -> tuple[int, int]:
        """The raw range that `text[start:end]` came from. It leaves out what was removed at its edges."""
        size = len(self.text)
        if not 0 <= start <= end <= size:
            message = f"A span of this cleaned text needs 0 <= start <= end <= {size}, not {start} and {end}."
            raise IngestError(Code.INVALID_NORMALIZED_SPAN, message)
        if start < end:
            return self.offset_map.cover(start, end)
        if start < size:
            index = self.offset_map.cover(start, start + 1)[0]
        else:
            index = self.offset_map.cover(size - 1, size)[1] if size else 0
        return index, index


def clean_text(text: str) -> CleanedText:
    """Clean `text` as `ingest(..., clean=True)` does. NUL and lone surrogates become U+FFFD."""
    if not isinstance(text, str):
        raise TypeError(
            f"clean_text takes a str, not {type(text).__name__}. For bytes, use ingest(clean=True)."
        )
    raw = Texts.of([_NOT_TEXT.sub("\ufffd", text).encode()])
    if len(raw.data) > _POLICY.max_input_bytes:
        raise _POLICY.input_too_large()
    normalized = normalize(Chain(raw), _POLICY, is_html=False, clean=True)
    for error in normalized.errors.values():
        if error.code != Code.EMPTY_TEXT:
            raise error
    cleaned, maps = normalized.mapped
    fields = maps.document(0).copy()
    _count_scalars(cleaned.data, fields[NORMALIZED_START : NORMALIZED_END + 1])
    _count_scalars(raw.data, fields[SOURCE_START : SOURCE_END + 1])
    np.minimum(fields[WIDTH], 1, out=fields[WIDTH])  # each character of a run is now one unit
    return CleanedText(cleaned.document(0).decode(), OffsetMap(frozen(fields)))


def _count_scalars(utf8: Bytes, offsets: Int32s) -> None:
    offsets -= np.flatnonzero(utf8 & 0xC0 == 0x80).searchsorted(offsets).astype(np.int32)
