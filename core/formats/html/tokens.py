"""Where tags, comments and raw text end, as the HTML Standard's tokenizer decides it."""

from typing import NamedTuple

from bytecite.columns.texts import Bytes
from bytecite.formats.html.characters import (
    APOSTROPHE,
    BANG,
    BLANK,
    CLOSE_BRACKET,
    END,
    EQUALS,
    GREATER,
    HYPHEN,
    LESS,
    QUESTION,
    QUOTE,
    SLASH,
    control_spaces,
    find,
    is_letter,
    is_space,
    peek,
    skip_alphanumerics,
    skip_spaces,
    word_of,
)
from bytecite.formats.html.elements import tag_named, tags
from bytecite.formats.html.names import LONGEST_NAME, UNKNOWN, word_at
from bytecite.kernels.compiler import step, subroutine
from bytecite.kernels.simd import (
    BLOCK,
    between,
    equal,
    first_bits,
    highest_bit,
    load_block,
    lowest_bit,
)

TEXT, START_TAG, END_TAG, COMMENT = range(4)
"""COMMENT also stands for a doctype, and for whatever else a parser drops."""

CDATA_OPENER, CDATA_CLOSER = len("<![CDATA["), len("]]>")

_SCRIPT, _PLAINTEXT = tags("script plaintext")
_COMMENT_OPENER = word_of(b"<!--")
_CDATA_WORD = word_of(b"![CDATA[")


class Token(NamedTuple):
    kind: int
    tag: int
    start: int
    name_end: int
    end: int


@step
def read_token(data: Bytes, start: int) -> Token:
    """Read the markup that the `<` at `start` opens. Its kind is TEXT when that is just a character."""
    is_end_tag = peek(data, start + 1) == SLASH
    name = start + 1 + is_end_tag
    if not is_letter(peek(data, name)):
        end = _other_markup_end(data, start)
        return Token(COMMENT if end > start else TEXT, UNKNOWN, start, start, end)
    block = load_block(data, name)
    spaces = equal(block, BLANK) | control_spaces(block)
    name_end = name + lowest_bit(equal(block, GREATER) | equal(block, SLASH) | spaces)
    close = name_end if peek(data, name_end) == GREATER else _unquoted_close(data, name)
    if close < 0:
        close = _tag_close(data, name)
    if close == len(data):
        return Token(COMMENT, UNKNOWN, start, start, close)
    kind = END_TAG if is_end_tag else START_TAG
    return Token(kind, tag_named(data, name, name_end), start, name_end, close + 1)


@step
def _unquoted_close(data: Bytes, position: int) -> int:
    """Where the first `>` is, or -1 if it may be in a value, whose quote would follow `=` or a space."""
    in_quotes = in_apostrophes = False
    while position < len(data):
        block, before = load_block(data, position), load_block(data, position - 1)
        close = lowest_bit(equal(block, GREATER))
        may_open = equal(before, EQUALS) | between(before, 0, BLANK)
        in_quotes = _is_left_open(equal(block, QUOTE) & first_bits(close), may_open, in_quotes)
        in_apostrophes = _is_left_open(equal(block, APOSTROPHE) & first_bits(close), may_open, in_apostrophes)
        if close < BLOCK:
            return -1 if in_quotes | in_apostrophes else position + int(close)
        position += BLOCK
    return len(data)


@step
def _is_left_open(quotes: int, may_open: int, was_open: bool) -> bool:
    return bool(may_open >> highest_bit(quotes) & 1) if quotes else was_open


@subroutine
def _tag_close(data: Bytes, name: int) -> int:
    """Where the `>` of the tag is, or the document's end."""
    position = _word_end(data, name, SLASH, SLASH)
    while True:
        start, _, position = next_attribute(data, position)
        if start == position:
            return position


@step
def next_attribute(data: Bytes, position: int) -> tuple[int, int, int]:
    """The next attribute's start, its name's end and its own end. All three are equal at the tag's end."""
    while is_space(peek(data, position)) or peek(data, position) == SLASH:
        position += 1
    if position == len(data) or peek(data, position) == GREATER:
        return position, position, position
    name_end = _word_end(data, position + 1, SLASH, EQUALS)
    equals = skip_spaces(data, name_end) if is_space(peek(data, name_end)) else name_end
    if peek(data, equals) != EQUALS:
        return position, name_end, name_end
    value = skip_spaces(data, equals + 1) if is_space(peek(data, equals + 1)) else equals + 1
    quote = peek(data, value)
    if quote in (QUOTE, APOSTROPHE):
        return position, name_end, min(find(data, value + 1, quote) + 1, len(data))
    return position, name_end, _word_end(data, value, GREATER, GREATER)


@step
def _word_end(data: Bytes, position: int, stop: int, other_stop: int) -> int:
    while position < len(data):
        block = load_block(data, position)
        stops = equal(block, GREATER) | equal(block, stop) | equal(block, other_stop)
        stops |= equal(block, BLANK) | control_spaces(block)
        if stops:
            return position + int(lowest_bit(stops))
        position += BLOCK
    return len(data)


@subroutine
def has_attribute(data: Bytes, token: Token, name: int) -> bool:
    """Whether a start tag has the attribute whose lower-case name is the `word_of` `name`."""
    end = token.name_end
    while True:
        start, name_end, end = next_attribute(data, end)
        if start == end:
            return False
        if word_at(data, start, name_end - start, True) == name:
            return True


@subroutine
def is_self_closing(data: Bytes, token: Token) -> bool:
    """Whether a start tag ends in a slash that is no part of a value."""
    position = token.name_end
    while True:
        start, _, end = next_attribute(data, position)
        if start == end:
            return end > position and peek(data, end - 1) == SLASH
        position = end


@step
def opens_comment(data: Bytes, position: int) -> bool:
    return word_at(data, position, len("<!--"), False) == _COMMENT_OPENER


@subroutine
def _other_markup_end(data: Bytes, start: int) -> int:
    if opens_comment(data, start):
        return min(comment_close(data, start) + 1, len(data))
    second = peek(data, start + 1)
    if second in (BANG, QUESTION) or (second == SLASH and peek(data, start + 2) != END):
        return min(find(data, start + 2, GREATER) + 1, len(data))
    return start


@subroutine
def comment_close(data: Bytes, start: int) -> int:
    """Where the `>` of the comment at `start` is, or the document's end."""
    body = start + len("<!--")
    close = find(data, body, GREATER)
    while close < len(data):
        # The hyphens of the opener count towards `-->`, and not towards `--!>`.
        hyphens = close - 3 if peek(data, close - 1) == BANG and close - 3 >= body else close - 2
        if peek(data, hyphens) == HYPHEN and peek(data, hyphens + 1) == HYPHEN:
            break
        close = find(data, close + 1, GREATER)
    return close


@step
def opens_cdata(data: Bytes, position: int) -> bool:
    return word_at(data, position + 1, len("![CDATA["), False) == _CDATA_WORD


@subroutine
def cdata_end(data: Bytes, position: int) -> int:
    """Where the text of a CDATA section ends."""
    while True:
        position = find(data, position, CLOSE_BRACKET)
        if position == len(data):
            return position
        if peek(data, position + 1) == CLOSE_BRACKET and peek(data, position + 2) == GREATER:
            return position
        position += 1


@subroutine
def raw_text_end(data: Bytes, position: int, tag: int) -> int:
    """Where the end tag of an element that holds no other tags starts, or the document's end."""
    if tag == _PLAINTEXT:
        return len(data)
    # In a script, `<script>` inside `<!-- -->` takes the next `</script>` for itself.
    is_escaped = is_nested = False
    while True:
        position = _next_bracket(data, position) if is_escaped else find(data, position, LESS)
        if position == len(data):
            return position
        if peek(data, position) == GREATER:
            if peek(data, position - 1) == HYPHEN and peek(data, position - 2) == HYPHEN:
                is_escaped = is_nested = False
        elif peek(data, position + 1) == SLASH and _names(data, position + 2, tag):
            if not is_nested:
                return position
            is_nested = False
        elif is_escaped:
            is_nested |= _names(data, position + 1, tag)
        else:
            is_escaped = tag == _SCRIPT and opens_comment(data, position)
        position += 1


@step
def _next_bracket(data: Bytes, position: int) -> int:
    while position < len(data) and peek(data, position) != LESS and peek(data, position) != GREATER:
        position += 1
    return position


@step
def _names(data: Bytes, start: int, tag: int) -> bool:
    end = skip_alphanumerics(data, start, start + LONGEST_NAME)
    after = peek(data, end)
    return (is_space(after) or after in (SLASH, GREATER)) and tag_named(data, start, end) == tag
