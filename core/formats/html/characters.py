"""The ASCII characters that HTML's syntax is made of, and steps that look for them.

Steps in this package take `data` cut off at the end of the current document.
"""

import numpy as np

from bytecite.columns.texts import Bytes
from bytecite.kernels.compiler import step
from bytecite.kernels.simd import BLOCK, equal, load_block, lowest_bit

TAB, LF, FORM_FEED, CR, BLANK = b"\t\n\f\r "
LESS, GREATER, SLASH, EQUALS, QUOTE, APOSTROPHE = b"<>/=\"'"
BANG, QUESTION, HYPHEN, AMPERSAND, HASH, SEMICOLON, COLON, CLOSE_BRACKET = b"!?-&#;:]"
END = 0
LOWER_CASE_BIT = 0x20

_A, _Z, _ZERO, _NINE = b"az09"
_SPACES = sum(1 << byte for byte in (TAB, LF, FORM_FEED, CR, BLANK))


def word_of(text: bytes) -> int:
    """What `load_word` reads of up to eight ASCII bytes."""
    return int.from_bytes(text, "little")


@step
def peek(data: Bytes, position: int) -> int:
    """The byte at `position`, or END past the document."""
    return np.int64(data[np.uint64(position)]) if position < len(data) else END  # type: ignore[return-value]


@step
def is_space(byte: int) -> bool:
    return byte <= BLANK and _SPACES >> byte & 1 != 0


@step
def is_letter(byte: int) -> bool:
    return _A <= byte | LOWER_CASE_BIT <= _Z


@step
def is_digit(byte: int) -> bool:
    return _ZERO <= byte <= _NINE


@step
def control_spaces(block: object) -> int:
    """The mask of the white space other than blanks."""
    return int(equal(block, LF) | equal(block, CR) | equal(block, TAB) | equal(block, FORM_FEED))


@step
def find(data: Bytes, position: int, byte: int) -> int:
    """Where `byte` next occurs, or the document's end."""
    while position < len(data):
        found = equal(load_block(data, position), byte)
        if found:
            return position + int(lowest_bit(found))
        position += BLOCK
    return len(data)


@step
def skip_spaces(data: Bytes, position: int) -> int:
    while True:
        block = load_block(data, position)
        spaces: int = lowest_bit(~(control_spaces(block) | equal(block, BLANK)))
        position += spaces
        if spaces < BLOCK:
            return position


@step
def skip_alphanumerics(data: Bytes, position: int, limit: int) -> int:
    while position < limit and (is_letter(peek(data, position)) or is_digit(peek(data, position))):
        position += 1
    return position
