"""The kernel that reads pages: tokens go to the tree rules, and text to the flow."""

import numpy as np

from bytecite.columns.texts import Bytes
from bytecite.formats.html.characters import AMPERSAND, CR, LESS, LF, find, peek
from bytecite.formats.html.elements import (
    BREAK_BITS,
    FOREIGN,
    HIDDEN,
    INLINE_NODE,
    LITERAL,
    NO_BREAK,
    RAW,
    SKIPS_LINE_END,
    TAG_COUNT,
    TRACKED,
    tags,
    traits_of,
)
from bytecite.formats.html.flow import (
    FLOW_SLOTS,
    SPELLING_BYTES,
    Flow,
    finish_flow,
    line_break_strength,
    request_break,
    write_text,
)
from bytecite.formats.html.names import UNKNOWN
from bytecite.formats.html.open_elements import (
    ENTRY_FIELDS,
    IS_FOREIGN,
    MAX_OPEN_ELEMENTS,
    MODE,
    ROOT,
    OpenElements,
    close,
    current,
)
from bytecite.formats.html.outline import Outline, close_inline_nodes, is_noting, start_outline
from bytecite.formats.html.references import read_reference
from bytecite.formats.html.tokens import (
    CDATA_CLOSER,
    CDATA_OPENER,
    COMMENT,
    END_TAG,
    TEXT,
    Token,
    cdata_end,
    opens_cdata,
    raw_text_end,
    read_token,
)
from bytecite.formats.html.tree import (
    end_element,
    leaves_foreign,
    note_inline_node,
    start_element,
    start_foreign_element,
)
from bytecite.kernels.compiler import kernel, step
from bytecite.maps.builder import Builder

(_BR,) = tags("br")
_AFFECTS_TEXT = BREAK_BITS | TRACKED


@kernel
def read_pages(builder: Builder, outline: Outline) -> None:
    """Write each page's visible text, and note its elements where `outline` has room."""
    flow = Flow(builder, np.zeros(FLOW_SLOTS, np.int64), np.zeros(SPELLING_BYTES, np.uint8))
    most_open = min(len(builder.source.data) // 2, MAX_OPEN_ELEMENTS)  # no two bytes open more than one
    entries = np.empty((most_open + 1, ENTRY_FIELDS), np.int32)
    for field in range(ENTRY_FIELDS):
        entries[ROOT, field] = 0
    stack = OpenElements(entries, np.zeros(TAG_COUNT + 1, np.int64), outline)
    start_outline(outline)
    offsets = builder.source.offsets
    for document in range(len(offsets) - 1):
        end = offsets[document + 1]
        _read_page(flow, stack, builder.source.data[:end], offsets[document])
        close(stack, ROOT + 1, Token(COMMENT, UNKNOWN, end, end, end))
        close_inline_nodes(outline, ROOT, end)
        finish_flow(flow)


@step
def _read_page(flow: Flow, stack: OpenElements, data: Bytes, position: int) -> None:
    while position < len(data):
        mode = current(stack, MODE)
        token = Token(TEXT, UNKNOWN, position, position, position)
        if peek(data, position) == LESS:
            token = read_token(data, position)
        if token.kind == TEXT:
            start = position
            position = end = find(data, position + 1, LESS)
        elif token.kind != COMMENT:
            start, end = _apply_tag(flow, stack, data, token)
            position, mode = end, current(stack, MODE)
        elif mode & IS_FOREIGN and opens_cdata(data, position):
            start = position + CDATA_OPENER
            end = cdata_end(data, start)
            position, mode = end + CDATA_CLOSER, mode | LITERAL
        else:
            position = start = end = token.end
        if not mode & HIDDEN:
            write_text(flow, data, start, end, mode)


@step
def _apply_tag(flow: Flow, stack: OpenElements, data: Bytes, token: Token) -> tuple[int, int]:
    """Open and close elements, and return the range of the raw text to show after the tag."""
    traits, mode = traits_of(token.tag), current(stack, MODE)
    if traits & INLINE_NODE and is_noting(stack.outline):
        note_inline_node(stack, data, token)
    if not (traits & _AFFECTS_TEXT or mode & IS_FOREIGN):
        return token.end, token.end
    is_foreign = mode & FOREIGN != 0 and not leaves_foreign(stack, data, token)
    start = end = token.end
    if token.kind == END_TAG:
        strength = end_element(stack, token)
    elif is_foreign or traits & FOREIGN:
        strength = start_foreign_element(stack, data, token)
    else:
        strength = start_element(stack, token)
        if traits & SKIPS_LINE_END:
            start = _past_line_end(data, start)
        end = raw_text_end(data, start, token.tag) if traits & RAW else start
    if token.tag == _BR:
        strength = line_break_strength(flow)
    request_break(flow, NO_BREAK if current(stack, MODE) & HIDDEN else strength, token.start, token.end)
    return (end, end) if traits & HIDDEN else (start, end)


@step
def _past_line_end(data: Bytes, position: int) -> int:
    if peek(data, position) == AMPERSAND:
        end, word, _ = read_reference(data, position, False)
        return end if word == LF else position
    position += peek(data, position) == CR
    return position + (peek(data, position) == LF)
