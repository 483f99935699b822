"""Steps that cut text into tokens: at white space, and into pieces where there is too little of it."""

import numpy as np

from bytecite.columns.texts import Bytes
from bytecite.kernels.compiler import step, subroutine
from bytecite.kernels.scalars import scalar_at
from bytecite.kernels.simd import (
    BLOCK,
    between,
    count_bits,
    equal,
    first_bits,
    load_block,
    lowest_bit,
    shift_down,
)
from bytecite.language.model import MAX_TOKEN_BYTES, Model
from bytecite.language.ngrams import SPACE
from bytecite.language.traits import (
    CLOSES,
    DIGIT,
    ENDS_SENTENCE,
    JOINS_NEXT,
    JOINS_PREVIOUS,
    LETTER,
    NOT_ASCII,
    UNSPACED,
)

IN_WORD = -1
"""In place of a count of line ends: the token stops where no range may."""

_LINE_FEED = 0x0A
_FIRST_CJK_LEAD, _LAST_CJK_LEAD = 0xE3, 0xE9
_UNSPACED_PIECE_BYTES = 18


@step
def traits_at(model: Model, data: Bytes, position: int) -> int:
    return int(np.int64(model.traits[scalar_at(data, position)[0]]))


@step
def scalar_starts(data: Bytes, start: int, size: int) -> int:
    """The mask of the bytes that start a scalar, among `size` from `start`."""
    return int(~between(load_block(data, start), 0x80, 0xBF) & first_bits(size))


@step
def next_token(model: Model, data: Bytes, start: int, end: int) -> tuple[int, int, int]:
    """Return the size of the token at `start`, where the next one starts, and the line ends between them."""
    block = load_block(data, start)
    inside = first_bits(end - start)
    blanks = between(block, 0, SPACE) & inside
    size = lowest_bit(blanks | ~inside)
    if size > MAX_TOKEN_BYTES or between(block, _FIRST_CJK_LEAD, _LAST_CJK_LEAD) & first_bits(size):
        piece, is_edge = _first_piece(model, data, start, size)
        if piece < size:
            return piece, start + piece, 0 if is_edge else IN_WORD
    following = size + lowest_bit(~shift_down(blanks, size))
    if following == BLOCK:
        position, line_ends = skip_blanks(data, start + size, end)
        return size, position, line_ends
    return size, start + following, count_bits(equal(block, _LINE_FEED) & first_bits(following))


@subroutine
def skip_blanks(data: Bytes, position: int, end: int) -> tuple[int, int]:
    """Return where the next token starts, and how many line ends come first."""
    line_ends = 0
    while position < end and data[position] <= SPACE:
        line_ends += data[position] == _LINE_FEED
        position += 1
    return position, line_ends


@subroutine
def _first_piece(model: Model, data: Bytes, start: int, size: int) -> tuple[int, bool]:
    """Return the size of the first token of a stretch without spaces, and whether a range may end there."""
    seen = previous = traits_at(model, data, start)
    starts = scalar_starts(data, start, size) & ~1
    while starts:
        offset = lowest_bit(starts)
        starts &= starts - 1
        traits = traits_at(model, data, start + offset)
        is_joined = previous & JOINS_NEXT != 0 or traits & JOINS_PREVIOUS != 0
        if min(lowest_bit(starts), size) > MAX_TOKEN_BYTES:
            splits_word = (seen | traits) & UNSPACED == 0 and previous & (LETTER | DIGIT) != 0
            return offset, not (is_joined or splits_word)
        if _is_break(seen, previous, traits, offset) and not is_joined:
            return offset, True
        seen |= traits
        previous = traits
    return size, True


@step
def _is_break(seen: int, previous: int, traits: int, size: int) -> bool:
    if previous & ENDS_SENTENCE and previous & NOT_ASCII:
        return traits & (CLOSES | ENDS_SENTENCE) == 0
    if not (seen & LETTER and traits & LETTER):
        return False
    return (seen ^ traits) & UNSPACED != 0 or (traits & UNSPACED != 0 and size >= _UNSPACED_PIECE_BYTES)
