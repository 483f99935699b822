"""Reading a piece of a Parquet file."""

from collections.abc import Iterator
from itertools import pairwise
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from bytecite.columns.arrow import numbers_from_arrow, numbers_to_arrow, texts_from_arrow, texts_to_arrow
from bytecite.columns.texts import Int64s, Texts
from bytecite.errors import Code, IngestError
from bytecite.schemas.sources import BATCH_BYTES, BATCH_ROWS, SOURCES
from bytecite.sources.files import open_file
from bytecite.sources.options import ReadOptions
from bytecite.sources.parquet_values import BINARIES, STRINGS, as_strings
from bytecite.sources.pieces import Piece, row_group_position
from bytecite.sources.records import Records, kept_fields, null_unless, record_too_large, text_fault

_SMALL_GROUP_BYTES = 16 << 20
_MOST_EXPANDED_ROWS = 1024
_DAMAGE = (pa.ArrowException, OSError, UnicodeDecodeError)


def read_parquet(piece: Piece, options: ReadOptions) -> Iterator[pa.RecordBatch]:
    """Yield a row for each row. A damaged row group loses only its own rows, and is one reject."""
    with open_file(piece.file) as stream:
        metadata, kinds = _layout(stream)
        if problem := _text_problem(kinds.get(options.text_field)):
            if piece.start:
                return  # the first piece reports it for them all
            raise text_fault(options, f"{problem}. Name the column that holds the text with --text-field.")
        columns = [name for name in options.field_names if name in kinds]
        line = piece.first_line
        for number in range(groups := metadata.num_row_groups):
            if piece.start <= row_group_position(number, groups, piece.file.size) < piece.end:
                first, line = line, line + metadata.row_group(number).num_rows
                try:
                    for records in _read_group(stream, metadata, number, columns, options):
                        yield records.batch(piece, np.arange(first, first + len(records.texts)))
                        first += len(records.texts)
                except _DAMAGE as error:
                    _raise_unless_damage(error)
                    message = f"Rows {first} to {line - 1} are damaged. Fetch or write the file again."
                    lost = _rejected(1, IngestError(Code.INVALID_RECORD, message))
                    yield lost.batch(piece, np.array([first]))


def _raise_unless_damage(error: Exception) -> None:
    """Arrow reports damage as an OSError too, but without a number. Its messages may quote content."""
    if isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno):
        raise error


def _layout(stream: IO[bytes]) -> tuple[pq.FileMetaData, dict[str, pa.DataType]]:
    try:
        file = pq.ParquetFile(stream)
        return file.metadata, {field.name: field.type for field in file.schema_arrow}
    except _DAMAGE as error:
        _raise_unless_damage(error)
    message = "It is not a Parquet file, or was cut short or compressed as a whole."
    raise IngestError(Code.INVALID_RECORD, message)


def _text_problem(kind: pa.DataType | None) -> str | None:
    if kind is None:
        return "is missing"
    values = kind.value_type if pa.types.is_dictionary(kind) else kind
    return None if values in (*STRINGS, *BINARIES, pa.null()) else "is not a column of strings"


def _read_group(
    stream: IO[bytes], metadata: pq.FileMetaData, number: int, columns: list[str], options: ReadOptions
) -> Iterator[Records]:
    # Only the group's totals are asked for: pyarrow aborts the process on a damaged column's metadata.
    group = metadata.row_group(number)
    row_bytes = max(group.total_byte_size // max(group.num_rows, 1), 1)
    if row_bytes > options.max_record_bytes:
        yield _rejected(min(group.num_rows, BATCH_ROWS), record_too_large(options))
        return
    # A small group can stand for any amount of repeated text, so it is read as a dictionary and expanded
    # a batch at a time. In a large one, that dictionary would grow to hold the whole column.
    is_small = group.total_byte_size <= _SMALL_GROUP_BYTES
    file = pq.ParquetFile(
        stream,
        metadata=metadata,
        read_dictionary=[options.text_field] if is_small else None,
        buffer_size=BATCH_BYTES,
        pre_buffer=False,
        page_checksum_verification=True,
    )
    rows = BATCH_ROWS if is_small else min(max(BATCH_BYTES // row_bytes, 1), _MOST_EXPANDED_ROWS)
    for batch in file.iter_batches(rows, [number], columns, use_threads=False):
        yield from _in_bounded_parts(batch, options)


def _in_bounded_parts(batch: pa.RecordBatch, options: ReadOptions) -> Iterator[Records]:
    texts = _column(batch, options.text_field)
    is_coded = pa.types.is_dictionary(texts.type)
    values = (texts.dictionary if is_coded else texts).cast(pa.large_binary())
    lengths = pc.binary_length(values)
    is_null = numbers_from_arrow(texts.is_null())
    sizes = np.where(is_null, 0, numbers_from_arrow(lengths.take(texts.indices) if is_coded else lengths))
    is_sound = ~is_null & (sizes <= options.policy.max_input_bytes)
    for start, end in _even_ranges(sizes * is_sound):
        picks = numbers_from_arrow(texts.indices)[start:end] if is_coded else np.arange(start, end)
        sound = is_sound[start:end]
        is_all = not is_coded and sound.all() and end - start == len(batch)
        errors = {
            row: text_fault(options, "is null.") if is_null[start + row] else options.policy.input_too_large()
            for row in np.flatnonzero(~sound).tolist()
        }
        picked = values if is_all else values.take(null_unless(sound, numbers_to_arrow(picks)))
        part = batch.slice(start, end - start)
        sources = texts_to_arrow(texts_from_arrow(picked), pa.large_binary())
        yield Records(sources, _ids(part, options), _fields(part, sound, options), errors)


def _even_ranges(sizes: Int64s) -> Iterator[tuple[int, int]]:
    """Cut rows into ranges of about BATCH_BYTES. Up to twice that stays whole."""
    totals = np.cumsum(sizes) - sizes
    shares = max(int(sizes.sum()) // BATCH_BYTES, 1)
    cuts = np.unique([*np.searchsorted(totals, np.arange(shares) * BATCH_BYTES), len(sizes)]).tolist()
    return pairwise(cuts)


def _column(batch: pa.RecordBatch, name: str) -> pa.Array:
    """The last column of that name, as with a repeated key in JSON, or nulls if there is none."""
    found = batch.schema.get_all_field_indices(name)
    return batch.column(found[-1]) if found else pa.nulls(len(batch), pa.string())


def _ids(batch: pa.RecordBatch, options: ReadOptions) -> pa.Array:
    ids = texts_from_arrow(as_strings(_column(batch, options.id_field)))
    return null_unless(ids.sizes > 0, texts_to_arrow(ids, pa.string()))


def _fields(batch: pa.RecordBatch, is_sound: NDArray[np.bool_], options: ReadOptions) -> pa.Array:
    names = list(dict.fromkeys(options.keep_fields))
    if not names:
        return pa.nulls(len(batch), SOURCES.field("fields").type)
    columns = [as_strings(_column(batch, name)) for name in names]
    is_kept = np.stack([numbers_from_arrow(column.is_valid()) & is_sound for column in columns], axis=1)
    rows, picks = np.nonzero(is_kept)
    values = pa.concat_arrays(columns).take(numbers_to_arrow(picks * len(batch) + rows))
    return kept_fields(names, is_kept, values)


def _rejected(count: int, error: IngestError) -> Records:
    return Records(
        texts_to_arrow(Texts.of([b""] * count), pa.large_binary()),
        pa.nulls(count, pa.string()),
        pa.nulls(count, SOURCES.field("fields").type),
        dict.fromkeys(range(count), error),
    )
