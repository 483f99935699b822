"""What a token looks like: a word, code or neither, and how readily a range ends beside it."""

from typing import NamedTuple

from bytecite.columns.texts import Bytes
from bytecite.kernels.compiler import step
from bytecite.language.model import FULL_WEIGHT, MAX_TOKEN_BYTES, Model
from bytecite.language.ngrams import MAX_COST
from bytecite.language.tokens import traits_at
from bytecite.language.traits import (
    CLOSES,
    CODE_LINK,
    CODE_SIGN,
    DIGIT,
    ENDS_CLAUSE,
    ENDS_SENTENCE,
    JOINS_PREVIOUS,
    LATIN,
    LOWER,
    NOT_ASCII,
    PLACEHOLDS,
    SPACED,
    STATEMENT_SIGN,
    UNKNOWN_SCRIPT,
    UNSPACED,
    UPPER,
)

NEUTRAL, CODE, UNREADABLE, LATIN_WORD, OTHER_WORD = range(5)
NEVER = MAX_COST
"""A cost of switching that no language is ever far enough behind to pay."""

_HYPHEN, _OPENING_PARENTHESIS = 0x2D, 0x28
_LONGEST_ABBREVIATION = 5
_LONGEST_PLACEHOLDER = 10


class Shape(NamedTuple):
    """`code_cost` is 0 for all but code, and `weight` for all but words. `switch_before` is 0 or NEVER."""

    kind: int
    code_cost: int
    weight: int
    is_spaced: bool
    is_upper_case: bool
    switch_before: int
    switch_after: int


@step
def shape_of(model: Model, data: Bytes, start: int, end: int) -> Shape:
    first, _ = traits_at(model, data, start)
    seen = last = ending = seams = calls = 0
    position = start
    while position < end:
        traits, width = traits_at(model, data, position)
        seams += (last & CODE_LINK != 0) & (traits & LATIN != 0) & (seen & LATIN != 0)
        calls += (last & LATIN != 0) & (data[position] == _OPENING_PARENTHESIS)
        seams += (last & LOWER != 0) & (traits & UPPER != 0)
        seams += (last & DIGIT != 0) & (traits & LATIN != 0) & (seen & LATIN != 0)
        ending = ending | traits if traits & CLOSES else traits
        seen |= traits
        last = traits
        position += width
    kind = _kind(seen, seams + calls, end - start, data[start] == _HYPHEN)
    weight = model.costs.capitalized_weight if seen & UPPER else FULL_WEIGHT
    is_statement = calls > 0 or seen & STATEMENT_SIGN != 0
    code_cost = model.costs.statement_as_language if is_statement else model.costs.code_as_language
    return Shape(
        kind,
        code_cost if kind == CODE else 0,
        weight if kind >= LATIN_WORD else 0,
        seen & UNSPACED == 0,
        seen & (UPPER | LOWER) == UPPER,
        NEVER if first & JOINS_PREVIOUS else 0,
        _switch_after(model, ending),
    )


@step
def _kind(seen: int, seams: int, size: int, has_dash: bool) -> int:
    """A seam is a place inside a token where an identifier, a path or a digest differs from a word."""
    if seen & (SPACED | UNSPACED):
        return OTHER_WORD
    if seen & UNKNOWN_SCRIPT:
        return UNREADABLE
    if seen & PLACEHOLDS and size <= _LONGEST_PLACEHOLDER:
        return NEUTRAL
    if seen & LATIN == 0:
        return CODE if seen & CODE_SIGN and not seen & DIGIT else NEUTRAL
    if seen & NOT_ASCII:
        return LATIN_WORD
    if (
        seen & (CODE_SIGN | PLACEHOLDS)
        or has_dash
        or size == MAX_TOKEN_BYTES
        or (seams and size > _LONGEST_ABBREVIATION)
    ):
        return CODE
    return LATIN_WORD


@step
def _switch_after(model: Model, ending: int) -> int:
    if ending & ENDS_SENTENCE:
        return model.costs.switch_at_sentence
    return model.costs.switch_at_clause if ending & ENDS_CLAUSE else model.costs.switch_at_word
