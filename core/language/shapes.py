"""What a token looks like: a word, code or neither, and how readily a range ends beside it."""

from typing import NamedTuple

from bytecite.columns.texts import Bytes
from bytecite.kernels.compiler import step
from bytecite.kernels.simd import between, equal, first_bits, load_block, lowest_bit, shift_down
from bytecite.language.model import FULL_WEIGHT, MAX_TOKEN_BYTES, Model
from bytecite.language.ngrams import MAX_COST
from bytecite.language.tokens import scalar_starts, traits_at
from bytecite.language.traits import (
    CLOSES,
    CODE_SIGN,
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

_HYPHEN, _OPENING_PARENTHESIS, _FULL_STOP, _SEMICOLON = b"-(.;"
_LOWER_A, _LOWER_Z, _UPPER_A, _UPPER_Z = b"azAZ"
_LONGEST_ABBREVIATION = 5
_LONGEST_OPERATOR = 3
_SHORTEST_STUTTER = 4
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
def shape_of(model: Model, data: Bytes, start: int, size: int) -> Shape:
    block, inside = load_block(data, start), first_bits(size)
    lower, upper = between(block, _LOWER_A, _LOWER_Z) & inside, between(block, _UPPER_A, _UPPER_Z) & inside
    seen = (LATIN | LOWER if lower else 0) | (LATIN | UPPER if upper else 0)
    ending, others = 0, scalar_starts(data, start, size) & ~(lower | upper)
    while others:
        traits = traits_at(model, data, start + lowest_bit(others))
        seen |= traits
        ending = ending | traits if traits & CLOSES else traits
        others &= others - 1
    if shift_down(lower | upper, size - 1):
        ending = 0

    is_call = (lower | upper) << 1 & equal(block, _OPENING_PARENTHESIS) & inside != 0
    has_seam = is_call or _seams(data, start, lower, upper) != 0
    is_stutter = size >= _SHORTEST_STUTTER and equal(block, data[start]) & inside == inside
    is_odd = data[start] == _HYPHEN or is_stutter or (has_seam and size > _LONGEST_ABBREVIATION)
    kind = _kind(seen, size, is_odd)
    is_statement = is_call or seen & STATEMENT_SIGN != 0
    code_cost = model.costs.statement_as_language if is_statement else model.costs.code_as_language
    weight = model.costs.capitalized_weight if seen & UPPER else FULL_WEIGHT
    return Shape(
        kind,
        code_cost if kind == CODE else 0,
        weight if kind >= LATIN_WORD else 0,
        seen & UNSPACED == 0,
        seen & (UPPER | LOWER) == UPPER,
        NEVER if traits_at(model, data, start) & JOINS_PREVIOUS else 0,
        _switch_after(model, ending),
    )


@step
def _seams(data: Bytes, start: int, lower: int, upper: int) -> int:
    """The mask of the letters that no word has there: the C of camelCase, the p of os.path, the f of e3f."""
    letters = lower | upper
    links = between(load_block(data, start), _FULL_STOP, _SEMICOLON)  # . / the digits : ;
    return int(lower << 1 & upper | links << 1 & letters & (letters - 1))


@step
def _kind(seen: int, size: int, is_odd: bool) -> int:
    """An odd token is shaped like an option, an identifier, a path, a digest or one key held down."""
    if seen & (SPACED | UNSPACED):
        return OTHER_WORD
    if seen & UNKNOWN_SCRIPT:
        return UNREADABLE
    if seen & PLACEHOLDS and size <= _LONGEST_PLACEHOLDER:
        return NEUTRAL
    if seen & LATIN == 0:
        # Bullets, underlines and the rules of tables are layout.
        return CODE if seen & STATEMENT_SIGN and size <= _LONGEST_OPERATOR else NEUTRAL
    is_code = seen & (CODE_SIGN | PLACEHOLDS) != 0 or is_odd or size == MAX_TOKEN_BYTES
    return CODE if is_code and not seen & NOT_ASCII else LATIN_WORD


@step
def _switch_after(model: Model, ending: int) -> int:
    if ending & ENDS_SENTENCE:
        return model.costs.switch_at_sentence
    return model.costs.switch_at_clause if ending & ENDS_CLAUSE else model.costs.switch_at_word
