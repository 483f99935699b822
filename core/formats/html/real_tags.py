"""Telling a tag in plain text from `List<Object>`, `Box<A>`, `x<b and y>z` and `<user@example.com>`."""

from bytecite.columns.texts import Bytes, Int64s
from bytecite.formats.html.characters import (
    APOSTROPHE,
    COLON,
    HYPHEN,
    LESS,
    LOWER_CASE_BIT,
    QUOTE,
    SLASH,
    find,
    is_letter,
    peek,
    skip_alphanumerics,
)
from bytecite.formats.html.elements import BOOLEAN, tag_named, traits_of
from bytecite.formats.html.names import LONGEST_NAME, UNKNOWN, first_slot, word_at
from bytecite.formats.html.tokens import END_TAG, START_TAG, Token, next_attribute
from bytecite.kernels.compiler import step, subroutine

END_TAG_SLOTS = 1024


@subroutine
def note_end_tags(data: Bytes, position: int, end_tags: Int64s) -> None:
    """Keep where the name of the last end tag of each hash starts. A collision only leaves a tag as text."""
    while position < len(data):
        position = find(data, position, LESS) + 1
        if peek(data, position) == SLASH:
            end_tags[_slot(data, position + 1, _name_end(data, position + 1))] = position + 1


@subroutine
def is_real_tag(data: Bytes, token: Token, end_tags: Int64s) -> bool:
    if token.kind not in (START_TAG, END_TAG):
        return False
    name = token.start + 1 + (token.kind == END_TAG)
    if _name_end(data, name) != token.name_end:
        return False
    is_plausible, has_quoted_value = _judge_attributes(data, token)
    if not is_plausible:
        return False
    if token.kind == END_TAG or has_quoted_value or peek(data, token.end - 2) == SLASH:
        return True
    return _is_surely_html(data, token) or _has_end_tag(data, token, end_tags)


@step
def _is_surely_html(data: Bytes, token: Token) -> bool:
    """Whether a start tag names an element of HTML, and is spelled unlike a type."""
    name = token.start + 1
    if token.tag == UNKNOWN or traits_of(token.tag) & BOOLEAN:
        return False
    for position in range(name + 1, token.name_end):
        if is_letter(peek(data, position)) and (peek(data, position) ^ peek(data, name)) & LOWER_CASE_BIT:
            return False
    is_one_capital = token.end - token.start == len("<A>") and not peek(data, name) & LOWER_CASE_BIT
    return not (is_one_capital and token.start > 0 and is_letter(peek(data, token.start - 1)))


@step
def _judge_attributes(data: Bytes, token: Token) -> tuple[bool, bool]:
    """Whether the first attribute that needs a value has one, and whether that value is in quotes."""
    end = token.name_end
    while True:
        start, name_end, end = next_attribute(data, end)
        if start == end:
            return True, False
        if end > name_end:
            return is_letter(peek(data, start)), peek(data, end - 1) in (QUOTE, APOSTROPHE)
        if not traits_of(tag_named(data, start, name_end)) & BOOLEAN:
            return False, False


@step
def _has_end_tag(data: Bytes, token: Token, end_tags: Int64s) -> bool:
    name = token.start + 1
    size, other = token.name_end - name, end_tags[_slot(data, name, token.name_end)]
    if other < token.end or _name_end(data, other) - other != size:
        return False
    return word_at(data, name, size, True) == word_at(data, other, size, True)


@subroutine
def _name_end(data: Bytes, start: int) -> int:
    """The end of a name such as `h1`, `my-menu` or `o:p`."""
    limit = start + 2 * LONGEST_NAME
    end = skip_alphanumerics(data, start, limit)
    while end < limit and peek(data, end) in (HYPHEN, COLON) and is_letter(peek(data, end + 1)):
        end = skip_alphanumerics(data, end + 1, limit)
    return end


@step
def _slot(data: Bytes, start: int, end: int) -> int:
    return (first_slot(word_at(data, start, end - start, True)) + end - start) & END_TAG_SLOTS - 1
