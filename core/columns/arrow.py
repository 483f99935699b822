"""`Texts` and `Rows` to and from Arrow, sharing memory where the layouts agree.

`pyarrow.array` and `Array.to_numpy` import pandas where it is installed, so these work on buffers.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from bytecite.columns.rows import Rows
from bytecite.columns.texts import Texts, frozen

_BOOLEAN = pa.bool_().id
_NUMPY_TYPES = {pa.from_numpy_dtype(code).id: np.dtype(code) for code in np.typecodes["AllInteger"]}


def numbers_to_arrow(values: NDArray[Any], kind: pa.DataType | None = None) -> pa.Array:
    """Convert integers or booleans, to `kind` if one is given."""
    kind = kind or pa.from_numpy_dtype(values.dtype)
    if kind.id == _BOOLEAN:
        data = np.packbits(values.astype(np.bool_, copy=False), bitorder="little")
    else:
        data = np.ascontiguousarray(values, _NUMPY_TYPES[kind.id])
    return pa.Array.from_buffers(kind, len(values), [None, pa.py_buffer(data)])


def numbers_from_arrow(array: pa.Array | pa.ChunkedArray) -> NDArray[Any]:
    """View integers or booleans. What a null reads as is undefined."""
    array = one_array(array)
    if array.type == pa.bool_():
        return numbers_from_arrow(array.cast(pa.uint8())).view(np.bool_)
    values = np.frombuffer(array.buffers()[1] or b"", str(array.type), array.offset + len(array))
    return frozen(values[array.offset :])


def one_array(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    if not isinstance(array, pa.ChunkedArray):
        return array
    if not array.num_chunks:
        return pa.nulls(0, array.type)
    return array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()


def texts_to_arrow(texts: Texts, kind: pa.DataType) -> pa.Array:
    """Convert to a binary or string `kind`. Strings are not validated again."""
    is_large = kind in (pa.large_binary(), pa.large_string())
    offsets = texts.offsets if is_large else texts.offsets.astype(np.int32)
    return pa.Array.from_buffers(kind, texts.size, [None, pa.py_buffer(offsets), pa.py_buffer(texts.data)])


def texts_from_arrow(array: pa.Array | pa.ChunkedArray) -> Texts:
    """View any binary or string array. A null is an empty document."""
    array = one_array(array.cast(pa.large_binary()))
    if not len(array):
        return Texts.of([])
    if array.null_count:
        array = array.fill_null(b"")
    _, offset_buffer, data = array.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64, array.offset + len(array) + 1)[array.offset :]
    used = np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]]
    return Texts(frozen(used), frozen(offsets - offsets[0]))


def list_of(**fields: pa.DataType) -> pa.DataType:
    """The type of a list of structs. No level is nullable, which spares Parquet their definition levels."""
    members = [pa.field(name, kind, nullable=False) for name, kind in fields.items()]
    return pa.list_(pa.field("element", pa.struct(members), nullable=False))


def lists_to_arrow(
    members: Sequence[pa.Array | NDArray[Any]], firsts: NDArray[Any], kind: pa.DataType
) -> pa.Array:
    """Make a `list_of` column from each member's values, and where each list starts."""
    fields = list(kind.value_type)
    arrays = [
        numbers_to_arrow(member, field.type) if isinstance(member, np.ndarray) else member
        for member, field in zip(members, fields, strict=True)
    ]
    values = pa.StructArray.from_arrays(arrays, fields=fields)
    return pa.ListArray.from_arrays(numbers_to_arrow(firsts, pa.int32()), values, kind)


def lists_from_arrow(array: pa.Array | pa.ChunkedArray) -> tuple[list[pa.Array], NDArray[np.int64]]:
    """The inverse of `lists_to_arrow`."""
    array = one_array(array)
    offsets = numbers_from_arrow(array.offsets).astype(np.int64) if len(array) else np.zeros(1, np.int64)
    return array.values[offsets[0] : offsets[-1]].flatten(), frozen(offsets - offsets[0])


def rows_to_arrow(rows: Rows, kind: pa.DataType) -> pa.Array:
    """Convert to a `list_of` whose members are the fields, in order."""
    return lists_to_arrow([rows.field(number) for number in range(len(rows.fields))], rows.firsts, kind)


def rows_from_arrow(array: pa.Array | pa.ChunkedArray) -> Rows:
    members, firsts = lists_from_arrow(array)
    return Rows.sealed(np.array([numbers_from_arrow(member) for member in members], np.int32), firsts)


def labels_to_arrow(labels: Sequence[str], choices: NDArray[Any]) -> pa.Array:
    """The string column whose row `i` is `labels[choices[i]]`."""
    if len(labels) == 1:
        return repeated(labels[0], len(choices))
    return strings(labels).take(numbers_to_arrow(choices))


def strings(values: Sequence[str]) -> pa.Array:
    return texts_to_arrow(Texts.of([value.encode() for value in values]), pa.string())


def repeated(label: str, count: int) -> pa.Array:
    data = label.encode()
    offsets = np.arange(count + 1) * len(data)
    return texts_to_arrow(Texts(np.frombuffer(data * count, np.uint8), offsets), pa.string())


def labels_from_arrow(array: pa.Array | pa.ChunkedArray) -> tuple[list[Any], NDArray[np.int32]]:
    """The distinct values of a column, None among them, and which one each row holds."""
    array = one_array(array)
    encoded = array if pa.types.is_dictionary(array.type) else array.dictionary_encode(null_encoding="encode")
    return encoded.dictionary.to_pylist(), numbers_from_arrow(encoded.indices)
