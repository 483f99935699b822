"""Parquet ids and kept fields as the strings that the same records would give in JSONL."""

import json
import math
from typing import Any

import pyarrow as pa

STRINGS = (pa.string(), pa.large_string(), pa.string_view())
BINARIES = (pa.binary(), pa.large_binary(), pa.binary_view())


def as_strings(column: pa.Array) -> pa.Array:
    """Times and decimals are written out, bytes that are not UTF-8 become hex, and the rest is JSON."""
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if column.type in STRINGS:
        column = column.cast(pa.large_binary())  # a Parquet reader does not check that strings are UTF-8
    if column.type in (*BINARIES, pa.bool_(), pa.null()) or pa.types.is_integer(column.type):
        try:
            return column.cast(pa.string())
        except pa.ArrowInvalid:
            pass
    values = column.cast(_with_times_written_out(column.type)).to_pylist()
    return pa.array([_as_string(value) for value in values], pa.string())


def _with_times_written_out(kind: pa.DataType) -> pa.DataType:
    """Python's datetime holds neither nanoseconds nor every year."""
    if pa.types.is_temporal(kind):
        return pa.string()
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_with_times_written_out(field.type)) for field in kind])
    if pa.types.is_map(kind):
        return pa.map_(_with_times_written_out(kind.key_type), _with_times_written_out(kind.item_type))
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        return pa.large_list(_with_times_written_out(kind.value_type))
    return kind


def _as_string(value: Any) -> str | None:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    if isinstance(value, int | float | list | dict):
        return json.dumps(value, ensure_ascii=False, default=_written_out)
    return _written_out(value)


def _written_out(value: Any) -> str:
    try:
        return value.decode() if isinstance(value, bytes) else str(value)
    except UnicodeDecodeError:
        return bytes(value).hex()
