"""Reads the words on each side of a terminator. No step looks further than a long word."""

from typing import NamedTuple

from bytecite.kernels.compiler import step, subroutine
from bytecite.sentences.characters import (
    ALPHANUMERIC,
    BULLET,
    CASELESS,
    DASH,
    DIGIT,
    EXTEND,
    FORMAT,
    IDEOGRAPH,
    LOWER,
    OPENER,
    PERIOD,
    QUOTE,
    UPPER,
    WHITE,
    Text,
    is_before,
    read,
    read_back,
    skip_back,
)

_LONGEST_WORD = 40
_LONGEST_LEAD = 12


class Word(NamedTuple):
    """`first` is the kind of the first character, and `kinds` those of all. `letters` counts digits too."""

    start: int
    end: int
    first: int
    kinds: int
    letters: int


@step
def word_before(text: Text, end: int) -> Word:
    """The word that ends at `end`, with its inner periods. Then `letters` is that of its longest part."""
    start = end = skip_back(text, end, FORMAT)
    first = kinds = letters = longest = 0
    while end - start < _LONGEST_WORD:
        kind, before = read_back(text, start)
        if kind & (UPPER | LOWER | CASELESS | DIGIT):
            first, letters = kind, letters + 1
            longest = max(longest, letters)
        elif kind == PERIOD and letters and is_before(text, before, ALPHANUMERIC | EXTEND):
            letters = 0
        elif kind != EXTEND:
            break
        start, kinds = before, kinds | kind
    return Word(start, end, first, kinds, longest)


@subroutine
def word_at(text: Text, start: int) -> Word:
    """The word that starts at `start`. An ideograph is a word, and any other character an empty one."""
    first, end = read(text, start)
    if first == IDEOGRAPH:
        return Word(start, end, first, first, 1)
    end, kinds, letters = start, 0, 0
    while end - start < _LONGEST_WORD:
        kind, after = read(text, end)
        if not kind & (UPPER | LOWER | CASELESS | DIGIT | EXTEND):
            break
        end, kinds, letters = after, kinds | kind, letters + (kind != EXTEND)
    return Word(start, end, first, kinds, letters)


@step
def skip_lead(text: Text, start: int) -> tuple[int, int]:
    """Move past the quotes, brackets and dashes before a sentence's first word, and return their kinds."""
    position, kinds = start, 0
    while position - start < _LONGEST_LEAD:
        kind, after = read(text, position)
        if not kind & (OPENER | QUOTE | DASH | BULLET | FORMAT | WHITE):
            break
        position, kinds = after, kinds | kind
    return position, kinds
