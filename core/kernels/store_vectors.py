"""Writing several bytes at once."""

from typing import Any

from numba import types

from bytecite.kernels.simd import _INT, _OUTPUT, _WORD, _address, _has_room, _operation


@_operation(types.void(_OUTPUT, _INT, _INT))
def store_word(builder: Any, target: Any, at: Any, word: Any) -> None:
    """Write eight bytes from `target[at]`, the lowest bits first, or nothing if they do not all fit."""
    with builder.if_then(_has_room(builder, target, at, 8), likely=True):
        builder.store(word, _address(builder, target, at, _WORD), align=1)
