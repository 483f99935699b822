"""Kernels that find the lines of JSONL, and the wanted fields of each record."""

from typing import NamedTuple

from bytecite.boundary.utf8 import BOM, is_valid_utf8
from bytecite.columns.texts import Bytes, Int64s, Texts
from bytecite.kernels.compiler import kernel, step
from bytecite.kernels.simd import BLOCK, append_bytes, equal, load_block, load_word, lowest_bit
from bytecite.sources.json_syntax import (
    CLOSE_OBJECT,
    COLON,
    COMMA,
    OPEN_OBJECT,
    QUOTE,
    expect,
    is_null,
    peek,
    read_string,
    skip_space,
    skip_value,
)

TEXT_FIELD = 0

# What a record holds for a field, and the three numbers that describe it.
MISSING, NULL, STRING, LONE_SURROGATE, TOO_LONG, OTHER = range(6)
KIND, START, END = range(3)

NO_FAULT = -1

_LF = ord("\n")
_BOM_WORD = int.from_bytes(BOM, "little")


class Scan(NamedTuple):
    """Room for what `scan_records` finds.

    `texts` needs as many bytes as the records have, and a BLOCK more. `values[row, field]` is a KIND,
    a START and an END. `faults[row]` is where a record stops being a JSON object in UTF-8, or its start.
    """

    texts: Bytes
    offsets: Int64s
    values: Int64s
    faults: Int64s
    closers: Bytes


@kernel
def find_lines(data: Bytes, position: int, end: int, longest: int, lines: Int64s) -> tuple[int, int, int]:
    """Fill three rows with the starts, ends and numbers from zero of the lines that are not blank.

    Returns how many were found, how many lines were passed, and where to go on. A line of more than
    `longest` bytes may have been cut, so it never counts as blank.
    """
    found = number = 0
    while position < end and found < lines.shape[1]:
        stop = position
        while stop < end and not equal(load_block(data, stop), _LF):
            stop += BLOCK
        stop = min(stop + lowest_bit(equal(load_block(data, stop), _LF)), end)
        if stop - position > longest or _record_start(data, position, stop) < stop:
            lines[0, found], lines[1, found], lines[2, found] = position, stop, number
            found += 1
        number += 1
        position = stop + 1
    return found, number, position


@kernel
def scan_records(data: Bytes, starts: Int64s, ends: Int64s, names: Texts, longest: int, scan: Scan) -> None:
    """Check each record, note where its named fields are, and unescape a text of up to `longest` bytes.

    A record that is not sound, or has no such text, gets an empty one.
    """
    written = 0
    for row in range(len(starts)):
        start, end = starts[row], ends[row]
        position, text_end = _read_members(data, _record_start(data, start, end), end, names, scan, row)
        if position != end:
            scan.faults[row] = max(position, ~position)
        elif not is_valid_utf8(data, start, end):
            scan.faults[row] = start
        elif scan.values[row, TEXT_FIELD, KIND] == STRING:
            if text_end - written <= longest:
                written = text_end
            else:
                scan.values[row, TEXT_FIELD, KIND] = TOO_LONG
        scan.offsets[row + 1] = written


@kernel
def copy_values(data: Bytes, values: Int64s, target: Bytes, offsets: Int64s) -> None:
    """Write strings unescaped, other values as the JSON that they are, and nothing for a null."""
    at = 0
    for row in range(len(values)):
        kind, start, end = values[row, KIND], values[row, START], values[row, END]
        if kind == STRING:
            at = read_string(data, start, end, target, at)[1]
        elif kind > NULL:
            append_bytes(target, at, data, start, end - start)
            at += end - start
        offsets[row + 1] = at


@step
def _record_start(data: Bytes, start: int, end: int) -> int:
    """Any line may start with a BOM, since files that have one get joined."""
    has_bom = end - start >= 3 and load_word(data, start) & 0xFFFFFF == _BOM_WORD
    return skip_space(data, start + 3 * has_bom, end)


@step
def _read_members(
    data: Bytes, position: int, end: int, names: Texts, scan: Scan, row: int
) -> tuple[int, int]:
    """Return the position after the object, and where its text ends. What follows the text is scratch."""
    text_start = text_end = scan.offsets[row]
    position = expect(data, position, end, OPEN_OBJECT)
    has_more = peek(data, position, end) != CLOSE_OBJECT
    while has_more:
        position, name_end, _ = read_string(data, position, end, scan.texts, text_end)
        field = _field_named(names, scan.texts, text_end, name_end)
        start = expect(data, position, end, COLON)
        if peek(data, start, end) == QUOTE:
            at = text_start if field == TEXT_FIELD else text_end
            stop, at, is_text = read_string(data, start, end, scan.texts, at)
            text_end = at if field == TEXT_FIELD else text_end
            kind = STRING if is_text else LONE_SURROGATE
        else:
            stop = skip_value(data, start, end, scan.texts, text_end, scan.closers)
            kind = NULL if stop >= 0 and is_null(data, start) else OTHER
        position = skip_space(data, stop, end)
        has_more = peek(data, position, end) == COMMA
        # A number at the end of a cut line may have lost digits.
        if field >= 0 and 0 <= position < end:
            scan.values[row, field, KIND] = kind
            scan.values[row, field, START], scan.values[row, field, END] = start, stop
        if has_more:
            position = skip_space(data, position + 1, end)
    return expect(data, position, end, CLOSE_OBJECT), text_end


@step
def _field_named(names: Texts, name: Bytes, start: int, end: int) -> int:
    for field in range(len(names.offsets) - 1):
        first = names.offsets[field]
        if names.offsets[field + 1] - first == end - start:
            same = 0
            while start + same < end and names.data[first + same] == name[start + same]:
                same += 1
            if start + same == end:
                return field
    return -1
