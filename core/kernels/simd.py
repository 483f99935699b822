"""Vector and bit operations for kernels, which LLVM lowers to AVX-512, AVX2, SSE2 or NEON.

A mask is an int64 whose bit k speaks of byte k of a block. Loads never read past an array's end:
what lies beyond it reads as zero.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

BLOCK = 64

_BYTE, _INDEX, _WORD = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_BYTES = ir.VectorType(_BYTE, BLOCK)


class _BlockType(types.Type):
    """BLOCK bytes held in registers."""


class _BlockModel(models.PrimitiveModel):
    def __init__(self, manager: Any, block_type: Any) -> None:
        super().__init__(manager, block_type, _BYTES)


register_model(_BlockType)(_BlockModel)
_BLOCK = _BlockType("ByteBlock")
_INPUT = types.Array(types.uint8, 1, "C", readonly=True)
_OUTPUT = types.Array(types.uint8, 1, "C")
_INT = types.int64


def _operation(signature: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Make `emit(builder, *arguments)` callable from kernels. Arrays arrive as numba's array structs."""

    def define(emit: Callable[..., Any]) -> Callable[..., Any]:
        def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            arguments = [
                context.make_array(kind)(context, builder, value) if isinstance(kind, types.Array) else value
                for kind, value in zip(signature.args, values, strict=True)
            ]
            return emit(builder, *arguments)

        # numba reads an intrinsic's arity from its parameters.
        typers: list[Callable[..., Any]] = [
            lambda _, a: (signature, generate),
            lambda _, a, b: (signature, generate),
            lambda _, a, b, c: (signature, generate),
            lambda _, a, b, c, d: (signature, generate),
            lambda _, a, b, c, d, e: (signature, generate),
        ]
        typer = typers[len(signature.args) - 1]
        typer.__name__, typer.__doc__ = emit.__name__, emit.__doc__
        return intrinsic(typer)  # type: ignore[no-any-return]

    return define


def _address(builder: Any, array: Any, start: Any, kind: Any = _BYTE) -> Any:
    return builder.bitcast(builder.gep(array.data, [start]), kind.as_pointer())


def _has_room(builder: Any, array: Any, start: Any, size: int) -> Any:
    return builder.icmp_signed("<=", builder.add(start, _WORD(size)), array.nitems)


def _load(builder: Any, array: Any, start: Any, kind: Any, size: int) -> Any:
    with builder.goto_entry_block():
        spare = builder.alloca(_BYTE, size)
    inside, before = _address(builder, array, start, kind), builder.block
    with builder.if_then(builder.not_(_has_room(builder, array, start, size)), likely=False):
        padded = builder.bitcast(spare, kind.as_pointer())
        builder.store(kind(None), padded, align=1)
        left = builder.sub(array.nitems, start)
        left = builder.select(builder.icmp_signed("<", left, _WORD(0)), _WORD(0), left)
        cgutils.raw_memcpy(builder, spare, inside, left, 1)
        at_edge = builder.block
    address = builder.phi(inside.type)
    address.add_incoming(inside, before)
    address.add_incoming(padded, at_edge)
    return builder.load(address, align=1)


def _repeated(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_BYTES(None), builder.trunc(value, _BYTE), _INDEX(0))
    return builder.shuffle_vector(first, _BYTES(None), ir.VectorType(_INDEX, BLOCK)(None))


@_operation(_BLOCK(_INPUT, _INT))
def load_block(builder: Any, data: Any, start: Any) -> Any:
    """The BLOCK bytes from `data[start]`, for `between` and `equal`."""
    return _load(builder, data, start, _BYTES, BLOCK)


@_operation(_INT(_INPUT, _INT))
def load_word(builder: Any, data: Any, start: Any) -> Any:
    """The eight bytes from `data[start]`, the first in the lowest bits."""
    return _load(builder, data, start, _WORD, 8)


@_operation(_INT(_BLOCK, _INT, _INT))
def between(builder: Any, block: Any, low: Any, high: Any) -> Any:
    """The mask of the bytes from `low` to `high`, inclusive."""
    shifted = builder.sub(block, _repeated(builder, low))
    within = builder.icmp_unsigned("<=", shifted, _repeated(builder, builder.sub(high, low)))
    return builder.bitcast(within, _WORD)


@_operation(_INT(_BLOCK, _INT))
def equal(builder: Any, block: Any, byte: Any) -> Any:
    """The mask of the bytes that equal `byte`."""
    return builder.bitcast(builder.icmp_unsigned("==", block, _repeated(builder, byte)), _WORD)


@_operation(_INT(_INT))
def first_bits(builder: Any, count: Any) -> Any:
    """The mask of the lowest `count` bits: all of them when `count` is BLOCK or more."""
    some = builder.sub(builder.shl(_WORD(1), count), _WORD(1))
    return builder.select(builder.icmp_signed(">=", count, _WORD(BLOCK)), _WORD(-1), some)


@_operation(_INT(_INT))
def lowest_bit(builder: Any, mask: Any) -> Any:
    """The position of the lowest set bit, or BLOCK when there is none."""
    return builder.cttz(mask, cgutils.false_bit)


@_operation(_INT(_INT))
def highest_bit(builder: Any, mask: Any) -> Any:
    """The position of the highest set bit, or -1 when there is none."""
    return builder.sub(_WORD(BLOCK - 1), builder.ctlz(mask, cgutils.false_bit))


@_operation(_INT(_INT))
def count_bits(builder: Any, mask: Any) -> Any:
    """How many bits are set."""
    return builder.ctpop(mask)


@_operation(_INT(_INT, _INT))
def shift_down(builder: Any, mask: Any, count: Any) -> Any:
    """`mask >> count` that fills with zeros, for a `count` below BLOCK."""
    return builder.lshr(mask, count)


@_operation(types.void(_OUTPUT, _INT, _INPUT, _INT, _INT))
def append_bytes(builder: Any, target: Any, at: Any, source: Any, start: Any, size: Any) -> None:
    """Copy `size` bytes, which both arrays must hold. May scribble on up to BLOCK bytes from `at`."""
    is_short = builder.icmp_signed("<=", size, _WORD(BLOCK))
    has_room = builder.and_(_has_room(builder, target, at, BLOCK), _has_room(builder, source, start, BLOCK))
    with builder.if_else(builder.and_(is_short, has_room), likely=True) as (as_block, by_size):
        with as_block:
            block = builder.load(_address(builder, source, start, _BYTES), align=1)
            builder.store(block, _address(builder, target, at, _BYTES), align=1)
        with by_size:
            cgutils.raw_memcpy(
                builder, _address(builder, target, at), _address(builder, source, start), size, 1
            )


@_operation(types.void(_INT, _INT, _INT, _INT))
def call_address(builder: Any, function: Any, first: Any, second: Any, third: Any) -> None:
    """Call a C function that takes up to three pointers or sizes."""
    pointer = ir.FunctionType(ir.VoidType(), [_WORD] * 3).as_pointer()
    builder.call(builder.inttoptr(function, pointer), [first, second, third])
