"""Character references, read by the HTML Standard's rules with the standard library's tables."""

import html
from html.entities import html5

import numpy as np

from bytecite.columns.texts import Bytes
from bytecite.formats.html.characters import (
    HASH,
    LOWER_CASE_BIT,
    SEMICOLON,
    is_digit,
    peek,
    skip_alphanumerics,
)
from bytecite.formats.html.names import LONGEST_NAME, UNKNOWN, checksum, find_name, name_table
from bytecite.kernels.compiler import step, subroutine
from bytecite.kernels.encoded import utf8_of

_A, _F, _X, _ZERO = b"afx0"
_REPLACEMENT, _LAST_SCALAR = 0xFFFD, 0x10FFFF
_FIRST_SURROGATE, _LAST_SURROGATE = 0xD800, 0xDFFF
_FIRST_CONTROL, _LAST_CONTROL = 0x80, 0x9F

_NAMES = name_table(list(html5))
_VALUES = np.array([b"", *(value.encode() for value in html5.values())], "S8").view(np.int64)
_SIZES = np.array([0, *(len(value.encode()) for value in html5.values())], np.uint8)
_LONGEST_BARE_NAME = max(len(name) for name in html5 if not name.endswith(";"))
_CONTROLS = np.array([ord(html.unescape(f"&#{code};")) for code in range(_FIRST_CONTROL, _LAST_CONTROL + 1)])
TABLES_CHECKSUM = checksum(_NAMES, _VALUES, _CONTROLS)


@subroutine
def read_reference(data: Bytes, start: int, needs_semicolon: bool) -> tuple[int, int, int]:
    """Where the reference at `start` ends, its UTF-8 in one word, and that UTF-8's size: zero for none."""
    if peek(data, start + 1) == HASH:
        end, scalar = _read_number(data, start + 2)
        is_closed = peek(data, end) == SEMICOLON
        if scalar < 0 or (needs_semicolon and not is_closed):
            return start, 0, 0
        word, size = utf8_of(scalar)
        return end + is_closed, word, size
    name = start + 1
    end = skip_alphanumerics(data, name, name + LONGEST_NAME)
    end += peek(data, end) == SEMICOLON
    while end > name and (not needs_semicolon or peek(data, end - 1) == SEMICOLON):
        number = find_name(_NAMES, data, name, end - name, False)
        if number != UNKNOWN:
            return end, _VALUES[number], np.int64(_SIZES[number])  # type: ignore[return-value]
        end = min(end - 1, name + _LONGEST_BARE_NAME)
    return start, 0, 0


@step
def _read_number(data: Bytes, start: int) -> tuple[int, int]:
    """Where the digits end, and the scalar that they stand for: negative when there are none."""
    is_hexadecimal = peek(data, start) | LOWER_CASE_BIT == _X
    first = end = start + is_hexadecimal
    code = 0
    while True:
        byte = peek(data, end)
        if is_digit(byte):
            digit = byte - _ZERO
        elif is_hexadecimal and _A <= byte | LOWER_CASE_BIT <= _F:
            digit = (byte | LOWER_CASE_BIT) - _A + 10
        else:
            break
        code = min(code * (16 if is_hexadecimal else 10) + digit, _LAST_SCALAR + 1)
        end += 1
    if end == first:
        return end, -1
    if code == 0 or code > _LAST_SCALAR or _FIRST_SURROGATE <= code <= _LAST_SURROGATE:
        return end, _REPLACEMENT
    return end, _CONTROLS[code - _FIRST_CONTROL] if _FIRST_CONTROL <= code <= _LAST_CONTROL else code
