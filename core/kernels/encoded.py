"""Steps that write scalars as UTF-8, held in one word with the first byte in the lowest bits."""

from bytecite.kernels.compiler import step


@step
def utf8_of(scalar: int) -> tuple[int, int]:
    """The UTF-8 of a scalar, and its size."""
    if scalar < 0x80:
        return scalar, 1
    last = scalar & 0x3F
    if scalar < 0x800:
        return 0x80C0 | scalar >> 6 | last << 8, 2
    if scalar < 0x10000:
        return 0x8080E0 | scalar >> 12 | (scalar >> 6 & 0x3F) << 8 | last << 16, 3
    return 0x808080F0 | scalar >> 18 | (scalar >> 12 & 0x3F) << 8 | (scalar >> 6 & 0x3F) << 16 | last << 24, 4
