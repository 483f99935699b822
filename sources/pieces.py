"""Ranges of a file that workers can read apart."""

import math
from collections.abc import Iterator
from typing import IO, NamedTuple

import numpy as np

from bytecite.encodings.declarations import marked_encoding
from bytecite.recipe import UTF8
from bytecite.sources.files import SourceFile, open_file
from bytecite.sources.uris import JSON_LINES, PARQUET, packing_of

_COUNTING_BYTES = 1 << 20


class Piece(NamedTuple):
    """The bytes from `start` to `end`, whose first line or row has the number `first_line`.

    In Parquet, the range holds the row groups whose `row_group_position` lies in it.
    `encoding` is the label to use for a source that is not valid UTF-8.
    """

    file: SourceFile
    start: int
    end: int
    first_line: int
    encoding: str | None = None


def whole(file: SourceFile) -> Piece:
    return Piece(file, 0, file.size, 1)


def split(file: SourceFile, piece_bytes: int) -> list[Piece]:
    """Cut plain JSONL at line starts and Parquet at row groups, into pieces of about `piece_bytes`.

    The pieces tile the file, and are the same each time. Any other file is one piece, and so is one
    that cannot be read: reading it reports why.
    """
    container = packing_of(file.uri).container
    if container == PARQUET:
        find_cuts = _row_group_cuts
    elif container == JSON_LINES and not file.compression and file.size > piece_bytes:
        find_cuts = _line_cuts
    else:
        return [whole(file)]
    try:
        with open_file(file) as stream:
            cuts = [(0, 1), *find_cuts(stream, file.size, piece_bytes)]
    except OSError:
        return [whole(file)]
    ends = [*(start for start, _ in cuts[1:]), file.size]
    return [Piece(file, start, end, line) for (start, line), end in zip(cuts, ends, strict=True)]


def row_group_position(group: int, groups: int, size: int) -> int:
    """Spread row groups evenly over a file's size. Their real offsets need not be in order."""
    return group * size // groups


def _line_cuts(stream: IO[bytes], size: int, piece_bytes: int) -> Iterator[tuple[int, int]]:
    """Yield the first line start after each even share of the file, and that line's number."""
    share = math.ceil(size / math.ceil(size / piece_bytes))
    position, line, target = 0, 1, share
    while target < size and (chunk := stream.read(min(_COUNTING_BYTES, share, size - position))):
        if position == 0 and marked_encoding(chunk) not in (None, UTF8):
            return  # in UTF-16, a byte that equals LF need not end a line
        is_line_feed = np.frombuffer(chunk, np.uint8) == ord("\n")
        cut = chunk.find(b"\n", max(target - 1 - position, 0)) + 1
        if cut and position + cut < size:
            yield position + cut, line + int(np.count_nonzero(is_line_feed[:cut]))
            target = ((position + cut) // share + 1) * share
        position += len(chunk)
        line += int(np.count_nonzero(is_line_feed))


def _row_group_cuts(stream: IO[bytes], size: int, piece_bytes: int) -> Iterator[tuple[int, int]]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        metadata = pq.read_metadata(stream)
    except (pa.ArrowException, UnicodeDecodeError):
        return
    row, held = 1, 0
    for number in range(metadata.num_row_groups):
        if held >= piece_bytes:
            yield row_group_position(number, metadata.num_row_groups, size), row
            held = 0
        group = metadata.row_group(number)
        row += group.num_rows
        held += group.total_byte_size
