"""Pieces of files in, batches of sources out."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import pyarrow as pa

from bytecite.columns.arrow import texts_to_arrow
from bytecite.columns.texts import Texts
from bytecite.errors import IngestError
from bytecite.schemas.sources import BATCH_BYTES, BATCH_ROWS, source_batch
from bytecite.sources.files import unreadable
from bytecite.sources.json_lines import read_json_lines
from bytecite.sources.options import ReadOptions
from bytecite.sources.parquet_records import read_parquet
from bytecite.sources.pieces import Piece
from bytecite.sources.uris import PARQUET, holds_records, packing_of
from bytecite.sources.whole_files import read_whole_files

_MOST_JOINED = 1024


def read_pieces(pieces: Iterable[Piece], options: ReadOptions) -> Iterator[pa.RecordBatch]:
    """Yield SOURCES batches of about BATCH_BYTES, with rows in the order of the pieces.

    Bad input never raises. It becomes a row with an error: a record's own row, or a row without
    a line when the file as a whole fails, which follows the records that could be read.
    """
    return _joined(_batches(pieces, options))


def _batches(pieces: Iterable[Piece], options: ReadOptions) -> Iterator[pa.RecordBatch]:
    for has_records, alike in groupby(pieces, lambda piece: holds_records(piece.file.uri)):
        if has_records:
            for piece in alike:
                yield from _record_batches(piece, options)
        else:
            yield from read_whole_files(alike, options.policy)


def _record_batches(piece: Piece, options: ReadOptions) -> Iterator[pa.RecordBatch]:
    read = read_parquet if packing_of(piece.file.uri).container == PARQUET else read_json_lines
    try:
        yield from read(piece, options)
        return
    except IngestError as error:
        failure = error
    except OSError as error:
        failure = unreadable(error)
    nothing = texts_to_arrow(Texts.of([b""]), pa.large_binary())
    offsets_in = "inflated" if piece.file.compression else "file"
    yield source_batch(
        nothing, {0: failure}, uri=piece.file.uri, offsets_in=offsets_in, encoding=piece.encoding
    )


def _joined(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Join neighbours while they fit in one batch. A batch that is over half full is never copied."""
    held: list[pa.RecordBatch] = []
    rows = size = 0
    for batch in batches:
        batch_bytes = batch.get_total_buffer_size()
        is_large = 2 * batch_bytes > BATCH_BYTES
        is_full = (
            rows + len(batch) > BATCH_ROWS or size + batch_bytes > BATCH_BYTES or len(held) == _MOST_JOINED
        )
        if held and (is_large or is_full):
            yield _concatenated(held)
            held, rows, size = [], 0, 0
        if is_large:
            yield batch
        else:
            held.append(batch)
            rows, size = rows + len(batch), size + batch_bytes
    if held:
        yield _concatenated(held)


def _concatenated(batches: list[pa.RecordBatch]) -> pa.RecordBatch:
    return batches[0] if len(batches) == 1 else pa.concat_batches(batches)
