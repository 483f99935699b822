"""Bullets, numbers and letters that open the items of a list."""

from typing import NamedTuple

from bytecite.kernels.compiler import step, subroutine
from bytecite.sentences.characters import (
    BLANK_LINE,
    BULLET,
    CR,
    DOT,
    LF,
    SPACE,
    TAB,
    WHITE,
    Text,
    byte_at,
    is_at,
    read,
    read_gap,
    skip_back,
)

# The bits of `Marker.style`. Markers of one list share a style.
BULLETED, DASHED, NUMBERED, LETTERED, CAPITAL, DOTTED, BRACKETED, ENCLOSED = (1 << bit for bit in range(8))

LONGEST_MARKER = 16
_ITEM_REACH = 800
_MOST_DIGITS = 3
_ZERO, _NINE, _SMALL_A, _SMALL_Z, _LEFT, _RIGHT, _COLON, _HYPHEN, _STAR, _PLUS = b"09az():-*+"
_ROMAN_ONE, _ROMAN_FIVE, _ROMAN_TEN = b"ivx"
_CASE_BIT = 0x20


class Marker(NamedTuple):
    """A style of zero means that there is no marker. Bullets have the value zero."""

    style: int
    value: int
    end: int


@subroutine
def marker_at(text: Text, position: int) -> Marker:
    """Read a marker such as `•`, `-`, `2.`, `b)`, `(iv)` or `• 9.`"""
    kind, after = read(text, position)
    if kind == BULLET:
        label = _label_at(text, read(text, after)[1] if is_at(text, after, SPACE) else after)
        return Marker(BULLETED, 0, label.end if label.style else after)
    byte = byte_at(text, position)
    if byte in (_HYPHEN, _STAR, _PLUS) and is_at(text, after, SPACE | TAB):
        return Marker(DASHED, 0, after)
    return _label_at(text, position)


@subroutine
def _label_at(text: Text, start: int) -> Marker:
    enclosed = byte_at(text, start) == _LEFT
    style, value, end = _count_at(text, start + enclosed)
    if byte_at(text, end) == DOT:
        style, end = style | DOTTED, end + 1
    if byte_at(text, end) == _RIGHT:
        style, end = style | BRACKETED, end + 1
    is_closed = style & (BRACKETED if enclosed else DOTTED | BRACKETED)
    if style & (NUMBERED | LETTERED) and is_closed and is_at(text, end, WHITE):
        return Marker(style | ENCLOSED * enclosed, value, end)
    return Marker(0, 0, start)


@step
def _count_at(text: Text, start: int) -> tuple[int, int, int]:
    """The style, value and end of a short number, a Roman numeral or one letter."""
    end, value = start, 0
    while _ZERO <= byte_at(text, end) <= _NINE and end - start < _MOST_DIGITS:
        end, value = end + 1, 10 * value + byte_at(text, end) - _ZERO
    if end > start:
        return NUMBERED, value, end
    letter = byte_at(text, start) | _CASE_BIT
    if not _SMALL_A <= letter <= _SMALL_Z:
        return 0, 0, start
    style = LETTERED if byte_at(text, start) & _CASE_BIT else LETTERED | CAPITAL
    value, end = roman_at(text, start)
    return (style, value, end) if value else (style, letter - _SMALL_A + 1, start + 1)


@subroutine
def roman_at(text: Text, start: int) -> tuple[int, int]:
    """The value and end of the numeral of I, V and X at `start`, in either case. Zero if there is none."""
    total = last = 0
    for end in range(start, start + LONGEST_MARKER):
        letter = byte_at(text, end) | _CASE_BIT
        value = (letter == _ROMAN_ONE) + 5 * (letter == _ROMAN_FIVE) + 10 * (letter == _ROMAN_TEN)
        if not value:
            return total, end
        total, last = total + value - (2 * last if last < value else 0), value
    return 0, start


@subroutine
def line_opens_item(text: Text, start: int) -> bool:
    """Whether the line whose text begins at `start` is a list item, and not just wrapped before a number."""
    marker = marker_at(text, start)
    if marker.style in (0, BULLETED):
        return marker.style == BULLETED
    if marker.value <= 1 and byte_at(text, skip_back(text, start, WHITE) - 1) == _COLON:
        return True
    return _has_neighbour(text, marker, start, -1) or _has_neighbour(text, marker, start, 1)


@subroutine
def _has_neighbour(text: Text, marker: Marker, start: int, direction: int) -> bool:
    """Whether the nearest line with a marker of this style, up or down the paragraph, counts in step."""
    position = start if direction > 0 else skip_back(text, start, WHITE)
    while abs(position - start) < _ITEM_REACH and 0 <= position < len(text.data):
        position += direction
        if position >= 0 and byte_at(text, position) not in (LF, CR):
            continue
        gap_start = skip_back(text, max(position, 0), WHITE)
        line, breaks = read_gap(text, gap_start)
        other = marker_at(text, line)
        if other.style == marker.style:
            return 0 <= (other.value - marker.value) * direction <= 1 or _is_ninth(marker, other)
        if breaks >= BLANK_LINE or position < 0:
            break
        position = line if direction > 0 else gap_start
    return False


@step
def _is_ninth(marker: Marker, other: Marker) -> bool:
    """The letter `i` reads as one, but it also lies between `h` and `j`."""
    low, high = min(marker.value, other.value), max(marker.value, other.value)
    return marker.style & LETTERED != 0 and low == 1 and high in (8, 10)
