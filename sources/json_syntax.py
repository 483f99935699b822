"""Steps that check and read JSON values.

Each takes a position and returns the one after what it read. A fault at position `p` is returned as `~p`,
which is negative, and which every step passes on untouched.
"""

import numpy as np

from bytecite.columns.texts import Bytes
from bytecite.kernels.compiler import step, subroutine
from bytecite.kernels.simd import (
    BLOCK,
    append_bytes,
    between,
    equal,
    first_bits,
    load_block,
    load_word,
    lowest_bit,
)
from bytecite.kernels.store_vectors import store_word

MAX_DEPTH = 1024

QUOTE, COMMA, COLON, OPEN_OBJECT, CLOSE_OBJECT = b'",:{}'
_BACKSLASH, _OPEN_ARRAY, _MINUS, _PLUS, _POINT, _ZERO, _NINE, _E, _U = b"\\[-+.09eu"
_SPACE, _TAB, _LF, _CR = b" \t\n\r"
_LOWER_CASE = 0x20
_CLOSER_AFTER_OPENER = 2

_TRUE, _FALSE, _NULL, _NAN, _INFINITY, _UNICODE_ESCAPE = (
    int.from_bytes(word, "little") for word in (b"true", b"false", b"null", b"NaN", b"Infinity", b"\\u")
)
_HIGH_SURROGATE, _LOW_SURROGATE = 0xD800, 0xDC00

_UNESCAPED = np.zeros(256, np.uint8)
_UNESCAPED[list(b'"\\/bfnrt')] = list(b'"\\/\b\f\n\r\t')
_HEX_DIGIT = np.full(256, -1, np.int64)
_HEX_DIGIT[list(b"0123456789abcdefABCDEF")] = [*range(16), *range(10, 16)]


@step
def peek(data: Bytes, position: int, end: int) -> int:
    """The byte at `position`, or zero after a fault and at the end."""
    return int(data[position]) if 0 <= position < end else 0


@step
def fault_at(position: int) -> int:
    return min(position, ~position)


@subroutine
def skip_space(data: Bytes, position: int, end: int) -> int:
    while True:
        byte = peek(data, position, end)
        if byte != _SPACE and byte != _TAB and byte != _CR and byte != _LF:
            return position
        position += 1


@step
def expect(data: Bytes, position: int, end: int, byte: int) -> int:
    """Read one punctuation mark and the space around it."""
    position = skip_space(data, position, end)
    return skip_space(data, position + 1, end) if peek(data, position, end) == byte else fault_at(position)


@subroutine
def read_string(data: Bytes, position: int, end: int, target: Bytes, at: int) -> tuple[int, int, bool]:
    """Unescape a string to `target[at:]`, which has room for `end - position + BLOCK` bytes.

    Also returns where the output ends, and whether it is text: free of lone surrogates.
    """
    if peek(data, position, end) != QUOTE:
        return fault_at(position), at, False
    position += 1
    is_text = True
    while position < end:
        start, stop = position, min(position + BLOCK, end)
        block = load_block(data, start)
        marks = (equal(block, QUOTE) | equal(block, _BACKSLASH) | between(block, 0, 0x1F)) & first_bits(
            stop - start
        )
        while marks:
            mark = start + lowest_bit(marks)
            append_bytes(target, at, data, position, mark - position)
            at += mark - position
            word = load_word(data, mark)
            if word & 0xFF != _BACKSLASH:
                return (mark + 1 if word & 0xFF == QUOTE else ~mark), at, is_text
            if word & 0xFFFF == _UNICODE_ESCAPE:
                position, at, is_run_text = _read_unicode_escapes(data, mark, end, target, at)
                if position < 0:
                    return position, at, False
                is_text &= is_run_text
                marks &= ~first_bits(position - start)
            else:
                byte, position = _UNESCAPED[word >> 8 & 0xFF], mark + 2
                if not byte or position > end:
                    return ~mark, at, False
                marks &= ~(3 * (marks & -marks))  # the backslash, and what it escapes
                store_word(target, at, byte)
                at += 1
        if position < stop:
            append_bytes(target, at, data, position, stop - position)
            at += stop - position
            position = stop
    return ~end, at, False


@step
def _read_unicode_escapes(
    data: Bytes, position: int, end: int, target: Bytes, at: int
) -> tuple[int, int, bool]:
    """Unescape a run of them, as whole words and sentences are in most scripts."""
    is_text = True
    while position < end:
        escape = load_word(data, position)
        if escape & 0xFFFF != _UNICODE_ESCAPE:
            break
        scalar, after = _code_unit(escape), position + 6
        if scalar & ~0x7FF == _HIGH_SURROGATE:
            scalar, after = _join_surrogates(data, after, scalar)
            is_text &= scalar > 0xFFFF
        if scalar < 0 or after > end:
            return ~position, at, False
        position, at = after, _write_scalar(target, at, scalar)
    return position, at, is_text


@step
def _code_unit(escape: int) -> int:
    """The value of the four digits after `\\u`, or a negative number."""
    high = _HEX_DIGIT[escape >> 16 & 0xFF] << 12 | _HEX_DIGIT[escape >> 24 & 0xFF] << 8
    return int(high | _HEX_DIGIT[escape >> 32 & 0xFF] << 4 | _HEX_DIGIT[escape >> 40 & 0xFF])


@step
def _join_surrogates(data: Bytes, position: int, first: int) -> tuple[int, int]:
    escape = load_word(data, position)
    second = _code_unit(escape)
    if first < _LOW_SURROGATE and escape & 0xFFFF == _UNICODE_ESCAPE and second & ~0x3FF == _LOW_SURROGATE:
        return 0x10000 + ((first & 0x3FF) << 10 | second & 0x3FF), position + 6
    return first, position


@step
def _write_scalar(target: Bytes, at: int, scalar: int) -> int:
    last, middle = scalar & 0x3F, scalar >> 6 & 0x3F
    if scalar < 0x80:
        word, width = scalar, 1
    elif scalar < 0x800:
        word, width = 0x80C0 | middle | last << 8, 2
    elif scalar < 0x10000:
        word, width = 0x8080E0 | scalar >> 12 | middle << 8 | last << 16, 3
    else:
        word, width = 0x808080F0 | scalar >> 18 | (scalar >> 12 & 0x3F) << 8 | middle << 16 | last << 24, 4
    store_word(target, at, word)
    return at + width


@subroutine
def skip_value(data: Bytes, position: int, end: int, scratch: Bytes, at: int, closers: Bytes) -> int:
    """Check any value, nested up to `len(closers)` deep. Strings are unescaped to `scratch[at:]`."""
    depth = 0
    while position >= 0:
        if depth and closers[depth - 1] == CLOSE_OBJECT:
            position = expect(data, read_string(data, position, end, scratch, at)[0], end, COLON)
        byte = peek(data, position, end)
        if byte == QUOTE:
            position = read_string(data, position, end, scratch, at)[0]
        elif byte != OPEN_OBJECT and byte != _OPEN_ARRAY:
            position = _skip_literal(data, position, end)
        elif depth == len(closers):
            return ~position
        else:
            closers[depth] = byte + _CLOSER_AFTER_OPENER
            depth += 1
            position = skip_space(data, position + 1, end)
            if peek(data, position, end) != byte + _CLOSER_AFTER_OPENER:
                continue
        while depth and peek(data, skip_space(data, position, end), end) == closers[depth - 1]:
            position = skip_space(data, position, end) + 1
            depth -= 1
        if not depth:
            break
        position = expect(data, position, end, COMMA)
    return position


@step
def is_null(data: Bytes, position: int) -> bool:
    """Whether a valid value is null, or the NaN that pandas writes for a missing one."""
    return data[position] == _NULL & 0xFF or data[position] == _NAN & 0xFF  # type: ignore[no-any-return]


@step
def _skip_literal(data: Bytes, position: int, end: int) -> int:
    """A number or a keyword, with the NaN and infinities that Python's json module writes."""
    if position < 0:
        return position
    word = _word_before(data, position, end)
    if word & 0xFFFFFFFF == _TRUE or word & 0xFFFFFFFF == _NULL:
        return position + 4
    if word & 0xFFFFFFFFFF == _FALSE:
        return position + 5
    if word & 0xFFFFFF == _NAN:
        return position + 3
    position += word & 0xFF == _MINUS
    if _word_before(data, position, end) == _INFINITY:
        return position + 8
    position = position + 1 if peek(data, position, end) == _ZERO else _skip_digits(data, position, end)
    if peek(data, position, end) == _POINT:
        position = _skip_digits(data, position + 1, end)
    if peek(data, position, end) | _LOWER_CASE == _E:
        sign = peek(data, position + 1, end)
        position = _skip_digits(data, position + 1 + (sign in (_PLUS, _MINUS)), end)
    return position


@step
def _word_before(data: Bytes, position: int, end: int) -> int:
    return int(load_word(data, position) & first_bits(8 * (end - position)))


@subroutine
def _skip_digits(data: Bytes, start: int, end: int) -> int:
    position = start
    while _ZERO <= peek(data, position, end) <= _NINE:
        position += 1
    return position if position > start else ~start
