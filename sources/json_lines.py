"""Reading a piece of a JSONL file."""

from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from bytecite.columns.arrow import labels_to_arrow
from bytecite.encodings.declarations import marked_encoding
from bytecite.errors import Code, IngestError
from bytecite.recipe import UTF8
from bytecite.schemas.sources import BATCH_BYTES, BATCH_ROWS
from bytecite.sources.chunks import chunks_of, read_ahead
from bytecite.sources.json_kernels import find_lines
from bytecite.sources.json_records import parse_records
from bytecite.sources.options import ReadOptions
from bytecite.sources.pieces import Piece

_READ_AHEAD_FROM_BYTES = 1 << 20
_BOMB_RECORDS = 4
_BOMB_RATIO = 100


class _Stretch(NamedTuple):
    """Whole lines, in `data[:end]`. The first is at `offset` in the file."""

    data: bytes
    end: int
    offset: int


def read_json_lines(piece: Piece, options: ReadOptions) -> Iterator[pa.RecordBatch]:
    """Yield a row for each line that is not blank. A failure of the whole file raises after those rows."""
    chunks = chunks_of(piece)
    if piece.file.compression and piece.file.size >= _READ_AHEAD_FROM_BYTES:
        chunks = read_ahead(chunks)
    line, longest = piece.first_line, options.max_record_bytes
    places = ["field", "inflated" if piece.file.compression else "file"]
    with closing(chunks):
        for stretch in _stretches(_checked(chunks, piece, options), piece.start, longest):
            data, position = np.frombuffer(stretch.data, np.uint8), 0
            while position < stretch.end:
                lines = np.empty((3, min(BATCH_ROWS, stretch.end)), np.int64)
                found, passed, position = find_lines(data, position, stretch.end, longest, lines)
                if found:
                    starts, ends, numbers = lines[:, :found]
                    records = parse_records(data, starts, ends, starts + stretch.offset, options)
                    has_error = np.zeros(found, np.int8)
                    has_error[list(records.errors)] = True
                    yield records.batch(piece, numbers + line, labels_to_arrow(places, has_error))
                line += passed


def _checked(chunks: Iterator[bytes], piece: Piece, options: ReadOptions) -> Iterator[bytes]:
    """Stop at a file that is not UTF-8 at all, or that inflates on and on without a record."""
    most_barren = max(_BOMB_RECORDS * options.max_record_bytes, _BOMB_RATIO * piece.file.size)
    offset, barren = piece.start, 0
    for chunk in chunks:
        if offset == 0 and (marked := marked_encoding(chunk)) not in (None, UTF8):
            message = f"JSONL must be UTF-8, and this is {marked}. Convert it: iconv -f {marked} -t utf-8"
            raise IngestError(Code.INVALID_RECORD, message, 0)
        barren = 0 if b"\n" in chunk and b"{" in chunk else barren + len(chunk)
        if barren > most_barren:
            message = f"It inflates to over {most_barren} bytes without a record. The rest was not read."
            raise IngestError(Code.INPUT_TOO_LARGE, message)
        offset += len(chunk)
        yield chunk


def _stretches(chunks: Iterator[bytes], offset: int, longest: int) -> Iterator[_Stretch]:
    """Regroup chunks into about BATCH_BYTES of whole lines. A line over `longest` loses its middle."""
    held: list[bytes] = []
    held_bytes = open_bytes = dropped = 0
    try:
        for chunk in chunks:
            if open_bytes > longest:
                end = chunk.find(b"\n")
                dropped += len(chunk) if end < 0 else end
                if end < 0:
                    continue
                yield _Stretch(b"".join([*held, b"\n"]), held_bytes + 1, offset)
                offset += held_bytes + dropped + 1
                held, held_bytes, open_bytes, dropped, chunk = [], 0, 0, 0, chunk[end + 1 :]
            cut = chunk.rfind(b"\n") + 1
            held.append(chunk)
            held_bytes += len(chunk)
            open_bytes = len(chunk) - cut if cut else open_bytes + len(chunk)
            if cut and held_bytes >= BATCH_BYTES:
                data, held = b"".join(held), [chunk[cut:]]
                yield _Stretch(data, held_bytes - open_bytes, offset)
                offset += held_bytes - open_bytes
                held_bytes = open_bytes
    except (IngestError, OSError):
        yield _Stretch(b"".join(held), held_bytes - open_bytes, offset)
        raise
    yield _Stretch(b"".join(held), held_bytes, offset)
