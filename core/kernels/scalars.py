"""Steps that read scalars out of valid UTF-8."""

from bytecite.columns.texts import Bytes
from bytecite.kernels.compiler import step
from bytecite.kernels.simd import load_word

_WIDTH_BY_HIGH_NIBBLE = 0x4322_1111_1111_1111


@step
def is_continuation(byte: int) -> bool:
    return byte & 0xC0 == 0x80


@step
def scalar_at(data: Bytes, position: int) -> tuple[int, int]:
    """Return the scalar that starts at `position`, and its width in bytes. No branch depends on the text."""
    word = load_word(data, position)
    width = _WIDTH_BY_HIGH_NIBBLE >> (word >> 2 & 0x3C) & 7
    lead = word & (0x7F >> (width - 1))  # the bit under a lead byte's run of ones is zero
    bits = lead << 18 | (word & 0x3F00) << 4 | (word >> 10 & 0xFC0) | (word >> 24 & 0x3F)
    return bits >> (24 - 6 * width), width


@step
def scalar_start(data: Bytes, position: int) -> int:
    """Return where the scalar that holds `position` starts."""
    while is_continuation(data[position]):
        position -= 1
    return position
