"""The kernel that takes markup out of text that may hold none. Whatever is in doubt stays text."""

import numpy as np

from bytecite.columns.texts import Bytes, Int64s
from bytecite.formats.html.characters import (
    GREATER,
    LESS,
    find,
    peek,
    skip_spaces,
    word_of,
)
from bytecite.formats.html.elements import (
    BREAK_BITS,
    HIDDEN,
    LINE,
    PARAGRAPH,
    PREFORMATTED,
    TAG_COUNT,
    tags,
    traits_of,
)
from bytecite.formats.html.flow import (
    FLOW_SLOTS,
    SPELLING_BYTES,
    STRICT_REFERENCES,
    Flow,
    anticipate_spaces,
    finish_flow,
    line_break_strength,
    request_break,
    write_text,
)
from bytecite.formats.html.names import UNKNOWN, word_at
from bytecite.formats.html.real_tags import END_TAG_SLOTS, is_real_tag, note_end_tags
from bytecite.formats.html.tokens import (
    COMMENT,
    START_TAG,
    TEXT,
    Token,
    comment_close,
    opens_comment,
    raw_text_end,
    read_token,
)
from bytecite.kernels.compiler import kernel, step, subroutine
from bytecite.maps.builder import Builder

_REACH = 256
"""Markup other than a comment may hold a `<` only within this many bytes, which keeps the time linear."""

(_BR,) = tags("br")
_COMMENTS = TAG_COUNT
_DOCTYPE, _XML = word_of(b"!doctype"), word_of(b"?xml ")


@kernel
def strip_fragments(builder: Builder) -> None:
    flow = Flow(builder, np.zeros(FLOW_SLOTS, np.int64), np.zeros(SPELLING_BYTES, np.uint8))
    # Where the last search for each end tag, or for a comment's end, stopped: no text is searched twice.
    closers = np.zeros(TAG_COUNT + 1, np.int64)
    end_tags = np.zeros(END_TAG_SLOTS, np.int64)
    offsets = builder.source.offsets
    for document in range(len(offsets) - 1):
        data, position = builder.source.data[: offsets[document + 1]], offsets[document]
        note_end_tags(data, position, end_tags)
        while position < len(data):
            token = _next_markup(data, position, closers, end_tags)
            if token.start > position:
                anticipate_spaces(flow, data, position, skip_spaces(data, position))
                write_text(flow, data, position, token.start, PREFORMATTED | STRICT_REFERENCES)
            request_break(flow, _break_strength(flow, token.tag), token.start, token.end)
            position = token.end
            if _hides_text(token):
                position = _end_tag_start(data, token, closers)
        finish_flow(flow)


@step
def _break_strength(flow: Flow, tag: int) -> int:
    """Every block leaves a blank line, because in plain text one line end may be only a wrapped line."""
    strength = traits_of(tag) & BREAK_BITS
    return line_break_strength(flow) if tag == _BR else PARAGRAPH if strength == LINE else strength


@subroutine
def _next_markup(data: Bytes, position: int, closers: Int64s, end_tags: Int64s) -> Token:
    """The next tag or comment, or an empty token at the document's end."""
    position = find(data, position, LESS)
    while position < len(data):
        following = find(data, position + 1, LESS)
        if opens_comment(data, position):
            if closers[_COMMENTS] <= position:
                closers[_COMMENTS] = comment_close(data, position)
            if closers[_COMMENTS] < len(data):
                return Token(COMMENT, UNKNOWN, position, position, closers[_COMMENTS] + 1)
        else:
            token = read_token(data[: max(following, position + _REACH)], position)
            is_markup = _is_declaration(data, token) or is_real_tag(data, token, end_tags)
            if is_markup and not (_hides_text(token) and _end_tag_start(data, token, closers) == len(data)):
                return token
        position = following
    return Token(TEXT, UNKNOWN, position, position, position)


@step
def _hides_text(token: Token) -> bool:
    return token.kind == START_TAG and traits_of(token.tag) & HIDDEN != 0


@step
def _is_declaration(data: Bytes, token: Token) -> bool:
    if token.kind != COMMENT or peek(data, token.end - 1) != GREATER:
        return False
    is_doctype = word_at(data, token.start + 1, len("!doctype"), True) == _DOCTYPE
    return is_doctype or word_at(data, token.start + 1, len("?xml "), True) == _XML


@subroutine
def _end_tag_start(data: Bytes, token: Token, closers: Int64s) -> int:
    if closers[token.tag] < token.end:
        closers[token.tag] = raw_text_end(data, token.end, token.tag)
    return int(closers[token.tag])
