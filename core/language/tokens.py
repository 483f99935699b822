"""Steps that cut text into tokens: what lies between white space, in pieces where that is long or unspaced."""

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
def traits_at(model: Model, data: Bytes, position: int) -> tuple[int, int]:
    """Return the traits and the width of a scalar."""
    if data[position] < 0x80:
        return model.traits[data[position]], 1
    scalar, width = scalar_at(data, position)
    return model.traits[scalar], width


@step
def next_token(model: Model, data: Bytes, start: int, end: int) -> tuple[int, int, int]:
    """Return the size of the token at `start`, where the next one starts, and the line ends between them."""
    block = load_block(data, start)
    inside = first_bits(end - start)
    blanks = between(block, 0, SPACE) & inside
    size = lowest_bit(blanks | ~inside)
    if size > MAX_TOKEN_BYTES or between(block, _FIRST_CJK_LEAD, _LAST_CJK_LEAD) & first_bits(size):
        piece, is_edge = _first_piece(model, data, start, start + size)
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
def _first_piece(model: Model, data: Bytes, start: int, end: int) -> tuple[int, bool]:
    """Return the size of a token that starts a stretch without spaces, and whether a range may end with it."""
    previous, width = traits_at(model, data, start)
    seen = previous
    position = start + width
    while position < end:
        traits, width = traits_at(model, data, position)
        is_full = position + width - start > MAX_TOKEN_BYTES
        if is_full or ((seen | traits) & NOT_ASCII and _is_break(seen, previous, traits, position - start)):
            is_joined = previous & JOINS_NEXT or traits & JOINS_PREVIOUS
            if is_full or not is_joined:
                splits_word = (seen | traits) & UNSPACED == 0 and (is_full and previous & LETTER != 0)
                return position - start, not (is_joined or splits_word)
        seen |= traits
        previous = traits
        position += width
    return end - start, True


@step
def _is_break(seen: int, previous: int, traits: int, size: int) -> bool:
    if previous & ENDS_SENTENCE and previous & NOT_ASCII:
        return traits & (CLOSES | ENDS_SENTENCE) == 0
    if not (seen & LETTER and traits & LETTER):
        return False
    return (seen ^ traits) & UNSPACED != 0 or (traits & UNSPACED != 0 and size >= _UNSPACED_PIECE_BYTES)
