"""Operations on LANES unsigned 16-bit integers at once, one for each language. Nothing checks bounds."""

from collections.abc import Callable
from itertools import accumulate
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from bytecite.columns.texts import Bytes
from bytecite.kernels.compiler import step
from bytecite.kernels.simd import _BYTE, _INDEX, _INPUT, _INT, _OUTPUT, _WORD, _address, _operation
from bytecite.language.parameters import LANES

FRACTION_ONE = 1 << 16

# LLVM handles a vector whose length is no power of two a lane at a time, so lanes are held in parts.
_WIDTHS = (32,) * (LANES // 32) + (16,) * (LANES % 32 // 16)
_OFFSETS = tuple(accumulate(_WIDTHS[:-1], initial=0))
_LANE = ir.IntType(16)
_PARTS = ir.LiteralStructType([ir.VectorType(_LANE, width) for width in _WIDTHS])


class _LanesType(types.Type):
    """LANES integers held in registers."""


class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes_type: Any) -> None:
        super().__init__(manager, lanes_type, _PARTS)


register_model(_LanesType)(_LanesModel)
_LANES = _LanesType("Lanes")


def _split(builder: Any, lanes: Any) -> list[Any]:
    return [builder.extract_value(lanes, index) for index in range(len(_WIDTHS))]


def _each(builder: Any, combine: Callable[..., Any], *operands: Any) -> Any:
    parts = zip(*(_split(builder, lanes) for lanes in operands), strict=True)
    return cgutils.make_anonymous_struct(builder, [combine(*part) for part in parts])


def _byte_addresses(builder: Any, array: Any, start: Any) -> list[Any]:
    return [
        _address(builder, array, builder.add(start, _WORD(offset)), ir.VectorType(_BYTE, width))
        for offset, width in zip(_OFFSETS, _WIDTHS, strict=True)
    ]


def _lesser(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.icmp_unsigned("<", left, right), left, right)


def _picked(builder: Any, vector: Any, indices: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INDEX, len(indices))(indices))


@_operation(_LANES(_INPUT, _INT))
def load_lanes(builder: Any, array: Any, start: Any) -> Any:
    """The LANES bytes from `array[start]`."""
    parts = [builder.load(address, align=1) for address in _byte_addresses(builder, array, start)]
    return cgutils.make_anonymous_struct(builder, list(map(builder.zext, parts, _PARTS.elements)))


@_operation(types.void(_OUTPUT, _INT, _LANES))
def store_lanes(builder: Any, array: Any, start: Any, lanes: Any) -> None:
    """Write the low byte of each lane from `array[start]`."""
    for part, address in zip(_split(builder, lanes), _byte_addresses(builder, array, start), strict=True):
        builder.store(builder.trunc(part, ir.VectorType(_BYTE, part.type.count)), address, align=1)


@_operation(types.void(types.Array(types.int64, 1, "C"), _LANES))
def add_to_totals(builder: Any, totals: Any, lanes: Any) -> None:
    """Add each lane to its own total."""
    for part, offset in zip(_split(builder, lanes), _OFFSETS, strict=True):
        wide = ir.VectorType(_WORD, part.type.count)
        address = _address(builder, totals, _WORD(offset), wide)
        builder.store(builder.add(builder.load(address, align=8), builder.zext(part, wide)), address, align=8)


@_operation(types.void(_INT))
def prefetch(builder: Any, address: Any) -> None:
    """Start to bring the 64 bytes around an address into the cache. Any address is safe."""
    signature = ir.FunctionType(ir.VoidType(), [_BYTE.as_pointer(), _INDEX, _INDEX, _INDEX])
    function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
    for_reading, keep_close, as_data = _INDEX(0), _INDEX(3), _INDEX(1)
    builder.call(function, [builder.inttoptr(address, signature.args[0]), for_reading, keep_close, as_data])


@step
def prefetch_item(array: Any, index: int) -> None:
    prefetch(np.int64(array.ctypes.data) + index * array.itemsize)


@step
def prefetch_lanes(array: Bytes, start: int) -> None:
    """Prefetch what `load_lanes` would read."""
    for offset in (0, 64, LANES - 1):
        prefetch_item(array, start + offset)


@_operation(_LANES(_INT))
def every_lane(builder: Any, value: Any) -> Any:
    """One value in all lanes."""
    single = builder.insert_element(ir.VectorType(_LANE, 1)(None), builder.trunc(value, _LANE), _INDEX(0))
    return cgutils.make_anonymous_struct(
        builder, [_picked(builder, single, [0] * width) for width in _WIDTHS]
    )


@_operation(_LANES(_LANES, _LANES))
def plus(builder: Any, left: Any, right: Any) -> Any:
    """Sums, which wrap."""
    return _each(builder, builder.add, left, right)


@_operation(_LANES(_LANES, _LANES))
def lesser(builder: Any, left: Any, right: Any) -> Any:
    """The lower value in each lane."""
    return _each(builder, lambda *pair: _lesser(builder, *pair), left, right)


@_operation(_LANES(_LANES, _LANES))
def scaled(builder: Any, lanes: Any, fractions: Any) -> Any:
    """`lanes * fractions // FRACTION_ONE`."""

    def high_half(left: Any, right: Any) -> Any:
        wide = ir.VectorType(_INDEX, left.type.count)
        product = builder.mul(builder.zext(left, wide), builder.zext(right, wide))
        return builder.trunc(builder.lshr(product, wide([16] * wide.count)), left.type)

    return _each(builder, high_half, lanes, fractions)


@_operation(_LANES(_LANES))
def above_lowest(builder: Any, lanes: Any) -> Any:
    """How far each lane is above the lowest."""
    parts = _split(builder, lanes)
    widest = [_picked(builder, part, [at % part.type.count for at in range(_WIDTHS[0])]) for part in parts]
    while len(widest) > 1:
        widest = [*widest[2:], _lesser(builder, widest[0], widest[1])]
    signature = ir.FunctionType(_LANE, [widest[0].type])
    name = f"llvm.vector.reduce.umin.v{_WIDTHS[0]}i16"
    lowest = builder.call(cgutils.get_or_insert_function(builder.module, signature, name), widest)
    single = builder.insert_element(ir.VectorType(_LANE, 1)(None), lowest, _INDEX(0))
    return _each(
        builder, lambda part: builder.sub(part, _picked(builder, single, [0] * part.type.count)), lanes
    )
