"""What the three stages of the boundary compute, as Arrow columns."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from bytecite.columns.arrow import (
    labels_to_arrow,
    list_of,
    lists_from_arrow,
    lists_to_arrow,
    numbers_from_arrow,
    numbers_to_arrow,
    rows_to_arrow,
    texts_to_arrow,
)
from bytecite.columns.rows import Rows
from bytecite.columns.texts import Bytes, Texts
from bytecite.counts import Counts
from bytecite.errors import Code, Errors
from bytecite.maps.offset_map import EXACT, SEGMENT_FIELDS, WIDTH
from bytecite.recipe import Recipe, recipe_for

if TYPE_CHECKING:
    from bytecite.batch import DocumentBatch
    from bytecite.boundary.decode import Decoded
    from bytecite.boundary.normalize import Normalized
    from bytecite.boundary.structure import Structure

Columns = dict[str, pa.Array]

SPAN = {"normalized_start": pa.int32(), "normalized_end": pa.int32()}
COVER = {"source_start": pa.int32(), "source_end": pa.int32()}
SEGMENT_LIST = list_of(**SPAN, **COVER, exact=pa.bool_(), run_width=pa.int8())
LINE_LIST = list_of(content_end=pa.int32(), is_blank=pa.bool_())
BLOCK_LIST = list_of(first_line=pa.int32(), last_line=pa.int32(), **SPAN, **COVER)
COUNT_TYPES = {
    name: pa.bool_() if kind is bool else pa.int32() for name, kind in Counts.__annotations__.items()
}
ERROR_TYPES = {"error_code": pa.string(), "error_offset": pa.int64(), "error_message": pa.string()}

_NOT_HASHED = (Code.INPUT_TOO_LARGE, Code.UNREADABLE, Code.INVALID_COMPRESSION, Code.INVALID_RECORD)


def batch_to_arrow(batch: "DocumentBatch") -> pa.Table:
    recipes, picks = recipes_for(batch.format, batch.decoded.encodings, batch.clean)
    columns = {
        **decoded_columns(batch.sources, batch.decoded),
        "recipe_id": labels_to_arrow([recipe.id for recipe in recipes], picks),
        **normalized_columns(batch.normalized),
        **structure_columns(batch.structure),
    }
    digests = columns.pop("source_sha256")
    columns = {name: null_at(column, batch.errors) for name, column in columns.items()}
    return pa.table({"source_sha256": digests, **columns, **error_columns(batch.errors, len(batch))})


def recipes_for(format: str, encodings: list[str], clean: bool) -> tuple[list[Recipe], NDArray[np.intp]]:
    """The distinct recipes of a batch, and which one each row has."""
    names = encodings[:1] if encodings[:1] * len(encodings) == encodings else sorted(set(encodings))
    picks = np.searchsorted(names, encodings) if len(names) > 1 else np.zeros(len(encodings), np.intp)
    # A row that `declared` could not resolve is rejected, and its recipe is never read.
    return [recipe_for(format, "utf-8" if name == "declared" else name, clean) for name in names], picks


def decoded_columns(sources: Texts, decoded: "Decoded") -> Columns:
    unhashed = [row for row, error in decoded.errors.items() if error.code in _NOT_HASHED]
    counts: dict[str, NDArray[Any]] = {
        "original_bytes": sources.sizes,
        "decoded_bytes": decoded.chain.texts.sizes,
        "had_utf8_bom": decoded.had_utf8_bom,
    }
    return {"source_sha256": null_at(digests_to_arrow(decoded.digests), unhashed), **count_columns(counts)}


def normalized_columns(normalized: "Normalized") -> Columns:
    texts, maps = normalized.mapped
    columns = {"text": texts_to_arrow(texts, pa.large_string()), "segments": segments_to_arrow(maps)}
    return columns | count_columns(normalized.counts())


def structure_columns(structure: "Structure") -> Columns:
    return {
        "lines": rows_to_arrow(structure.lines, LINE_LIST),
        "blocks": rows_to_arrow(structure.blocks, BLOCK_LIST),
    }


def count_columns(counts: Mapping[str, NDArray[Any]]) -> Columns:
    return {name: numbers_to_arrow(values, COUNT_TYPES[name]) for name, values in counts.items()}


def error_columns(errors: Errors, count: int) -> Columns:
    if not errors:
        return {name: pa.nulls(count, kind) for name, kind in ERROR_TYPES.items()}
    rows = [errors.get(row) for row in range(count)]
    return {
        name: pa.array([error and getattr(error, name.removeprefix("error_")) for error in rows], kind)
        for name, kind in ERROR_TYPES.items()
    }


def digests_to_arrow(digests: Bytes) -> pa.Array:
    from bytecite.boundary.digests import hexadecimal

    return texts_to_arrow(hexadecimal(digests), pa.string())


def segments_to_arrow(maps: Rows) -> pa.Array:
    widths = maps.field(WIDTH).astype(np.int8)
    members = [*map(maps.field, range(WIDTH)), widths == EXACT, np.maximum(widths, 0)]
    return lists_to_arrow(members, maps.firsts, SEGMENT_LIST)


def segments_from_arrow(array: pa.Array | pa.ChunkedArray) -> Rows:
    members, firsts = lists_from_arrow(array)
    *offsets, exact, widths = map(numbers_from_arrow, members)
    fields = np.empty((SEGMENT_FIELDS, len(exact)), np.int32)
    for number, values in enumerate([*offsets, widths - exact.view(np.int8)]):  # EXACT is -1
        fields[number] = values
    return Rows.sealed(fields, firsts)


def null_at(array: pa.Array, rows: Iterable[int]) -> pa.Array:
    """Null some rows of an array that has no nulls and is not a slice."""
    nulled = list(rows)
    if not nulled:
        return array
    is_valid = np.ones(len(array), np.bool_)
    is_valid[nulled] = False
    buffers = [numbers_to_arrow(is_valid).buffers()[1], *array.buffers()[1 : array.type.num_buffers]]
    children = [array.values] if pa.types.is_list(array.type) else None
    return pa.Array.from_buffers(array.type, len(array), buffers, children=children)
