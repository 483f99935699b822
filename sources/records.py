"""What JSON and Parquet records have in common once they are read."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from bytecite.columns.arrow import labels_to_arrow, numbers_to_arrow
from bytecite.columns.texts import Int64s, offsets_of
from bytecite.errors import Code, Errors, IngestError
from bytecite.schemas.sources import SOURCES, source_batch
from bytecite.sources.options import ReadOptions
from bytecite.sources.pieces import Piece


class Records(NamedTuple):
    """A row for each record. A rejected one has an empty text, no fields, and its id if that is known."""

    texts: pa.Array
    ids: pa.Array
    fields: pa.Array
    errors: Errors

    def batch(self, piece: Piece, lines: Int64s, offsets_in: pa.Array | str = "field") -> pa.RecordBatch:
        return source_batch(
            self.texts,
            self.errors,
            uri=piece.file.uri,
            record=self.ids,
            line=numbers_to_arrow(lines),
            offsets_in=offsets_in,
            fields=self.fields,
            encoding=piece.encoding,
        )


def kept_fields(names: Sequence[str], is_kept: NDArray[np.bool_], values: pa.Array) -> pa.Array:
    """Make the `fields` column. `values` has a string for each true `is_kept[row, name]`, row by row."""
    counts = is_kept.sum(axis=1)
    return pa.MapArray.from_arrays(
        numbers_to_arrow(offsets_of(counts), pa.int32()),
        labels_to_arrow(names, np.nonzero(is_kept)[1]),
        values,
        SOURCES.field("fields").type,
        mask=numbers_to_arrow(counts == 0),
    )


def null_unless(is_valid: NDArray[Any], array: pa.Array) -> pa.Array:
    """Mark rows as null in a flat array that starts at the start of its buffers."""
    validity = numbers_to_arrow(is_valid).buffers()[1]
    return pa.Array.from_buffers(array.type, len(array), [validity, *array.buffers()[1:]])


def text_fault(options: ReadOptions, problem: str) -> IngestError:
    return IngestError(Code.INVALID_RECORD, f"The field {options.text_field!r} {problem}")


def record_too_large(options: ReadOptions, offset: int | None = None) -> IngestError:
    advice = "Split it." if options.policy.is_large else "Split it, or run again with --large."
    message = f"The record is over {options.max_record_bytes} bytes. {advice}"
    return IngestError(Code.INPUT_TOO_LARGE, message, offset)
