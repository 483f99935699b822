"""Writing text as a browser lays it out: white space collapsed, and breaks held until more text comes."""

from typing import NamedTuple

import numpy as np

from bytecite.columns.texts import Bytes, Int64s
from bytecite.formats.html.characters import (
    AMPERSAND,
    BLANK,
    CR,
    LF,
    control_spaces,
    is_space,
    peek,
    skip_spaces,
    word_of,
)
from bytecite.formats.html.elements import LINE, LITERAL, NO_BREAK, PARAGRAPH, PREFORMATTED, SPACE
from bytecite.formats.html.references import read_reference
from bytecite.kernels.compiler import step
from bytecite.kernels.simd import BLOCK, equal, first_bits, load_block, lowest_bit
from bytecite.maps.builder import Builder, copy, discard, finish_document, replace, written

STRICT_REFERENCES = 1 << 30
"""A mode beside the elements' traits: a reference needs its semicolon."""

# The slots of `Flow.state`: the waiting break, the source that asked for it, and the line ends just written.
_BREAK, _BREAK_START, _BREAK_END, _LINE_ENDS = range(4)
FLOW_SLOTS = 4
SPELLING_BYTES = 8

# The word and the size of the separator for each strength of break.
_SEPARATORS = np.array([(word_of(text), len(text)) for text in (b"", b" ", b"\t", b"\n", b"\n\n")])
_LAST_OF_BLOCK = -1 << BLOCK - 1


class Flow(NamedTuple):
    """`spelling` holds the bytes of one replacement."""

    builder: Builder
    state: Int64s
    spelling: Bytes


@step
def request_break(flow: Flow, strength: int, start: int, end: int) -> None:
    """Separate the next text from the last. The first of the strongest requests is the separator's source."""
    if strength > flow.state[_BREAK]:
        flow.state[_BREAK], flow.state[_BREAK_START], flow.state[_BREAK_END] = strength, start, end


@step
def line_break_strength(flow: Flow) -> int:
    """The strength of a `br`, which leaves a blank line when the line has ended already."""
    return PARAGRAPH if flow.state[_BREAK] >= LINE or flow.state[_LINE_ENDS] else LINE


@step
def finish_flow(flow: Flow) -> None:
    """End the document, without the break that waits."""
    flow.state[_BREAK], flow.state[_LINE_ENDS] = NO_BREAK, 0
    finish_document(flow.builder)


@step
def anticipate_spaces(flow: Flow, data: Bytes, start: int, end: int) -> None:
    """Weaken the waiting break by the white space `data[start:end]`, which will be written as it is."""
    strength = flow.state[_BREAK]
    if end > start:
        strength -= _closing_line_ends(data, start, end)[0]
        flow.state[_BREAK] = strength if strength >= LINE and end < len(data) else NO_BREAK


@step
def _closing_line_ends(data: Bytes, start: int, end: int) -> tuple[int, bool]:
    """How many line ends follow the last word of `data[start:end]`, and whether it has no word."""
    count = 0
    while end > start and is_space(peek(data, end - 1)):
        end -= 1
        count += peek(data, end) == LF or (peek(data, end) == CR and peek(data, end + 1) != LF)
    return count, end == start


@step
def write_text(flow: Flow, data: Bytes, position: int, end: int, mode: int) -> None:
    """Write `data[position:end]`, which holds no markup. `mode` has the traits of the elements around it."""
    collapses = not mode & PREFORMATTED
    while position < end:
        byte, stop, word, size = peek(data, position), position, 0, 0
        if byte == AMPERSAND and not mode & LITERAL:
            stop, word, size = read_reference(data, position, mode & STRICT_REFERENCES != 0)
        elif collapses and is_space(byte):
            stop, word, size = skip_spaces(data, position), BLANK, 1
        elif byte == CR and peek(data, position + 1) != LF:  # it must not join an LF from past a tag
            stop, word, size = position + 1, LF, 1
        if collapses and size == 1 and is_space(word):
            request_break(flow, SPACE, position, stop)
        else:
            _write_break(flow, data)
            if size:
                _spell(flow, position, stop, word, size)
                flow.state[_LINE_ENDS] = flow.state[_LINE_ENDS] + (word == LF) if is_space(word) else 0
            else:
                stop = _copy(flow, data, position, end, collapses)
        position = stop


@step
def _copy(flow: Flow, data: Bytes, start: int, end: int, collapses: bool) -> int:
    """Copy at least a byte and at most a block, up to the next byte that may need rewriting."""
    block = load_block(data, start)
    stops = equal(block, AMPERSAND) | ~first_bits(end - start)
    if collapses:
        blanks = equal(block, BLANK)
        stops |= control_spaces(block)
        stops |= blanks & ((stops | blanks) >> 1 | _LAST_OF_BLOCK)
    else:
        stops |= equal(block, CR) & ~(equal(block, LF) >> 1 & ~_LAST_OF_BLOCK)
    stop = start + int(lowest_bit(stops & ~1))
    discard(flow.builder, start)
    copy(flow.builder, stop)
    if collapses:
        flow.state[_LINE_ENDS] = 0
    else:
        line_ends, is_blank = _closing_line_ends(data, start, stop)
        flow.state[_LINE_ENDS] = line_ends + (flow.state[_LINE_ENDS] if is_blank else 0)
    return stop


@step
def _write_break(flow: Flow, data: Bytes) -> None:
    strength, start, end = flow.state[_BREAK], flow.state[_BREAK_START], flow.state[_BREAK_END]
    if strength == NO_BREAK:
        return
    flow.state[_BREAK] = NO_BREAK
    size = _SEPARATORS[strength, 1] - flow.state[_LINE_ENDS]
    if size <= 0 or not written(flow.builder):
        return
    if end - start == 1 and peek(data, start) == BLANK:
        discard(flow.builder, start)
        copy(flow.builder, end)
    else:
        _spell(flow, start, end, _SEPARATORS[strength, 0], size)
        flow.state[_LINE_ENDS] += size if strength >= LINE else 0


@step
def _spell(flow: Flow, start: int, end: int, word: int, size: int) -> None:
    for index in range(SPELLING_BYTES):
        flow.spelling[index] = word >> 8 * index & 0xFF
    discard(flow.builder, start)
    replace(flow.builder, end, flow.spelling, 0, size)
