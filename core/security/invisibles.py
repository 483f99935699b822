"""Steps that tell a scalar without a glyph that is doing its job from one that is only hiding."""

from bytecite.columns.texts import Bytes, Int32s
from bytecite.kernels.compiler import step, subroutine
from bytecite.kernels.scalars import scalar_at, scalar_start
from bytecite.security.traits import (
    EMOJI,
    HAS_VARIANTS,
    IDEOGRAPH,
    IDEOGRAPH_SELECTOR,
    JOINER,
    LETTER,
    PICTOGRAPH,
    RIGHT_TO_LEFT,
    ROLE,
    SELECTOR,
    SHAPED,
    SOFT_HYPHEN,
    TAG,
    UNSPACED,
    WORD_BREAK,
    traits_at,
    traits_before,
)

_LF = ord("\n")
_ZERO_WIDTH_JOINER = ord("\N{ZERO WIDTH JOINER}")
_TEXT_STYLE, _EMOJI_STYLE = map(ord, "\N{VARIATION SELECTOR-15}\N{VARIATION SELECTOR-16}")
_BLACK_FLAG, _CANCEL_TAG = map(ord, "\N{WAVING BLACK FLAG}\N{CANCEL TAG}")
_TAG_0, _TAG_9 = map(ord, "\N{TAG DIGIT ZERO}\N{TAG DIGIT NINE}")
_TAG_A, _TAG_Z = map(ord, "\N{TAG LATIN SMALL LETTER A}\N{TAG LATIN SMALL LETTER Z}")
_TAG_BYTES = 4
_SHORTEST_REGION, _LONGEST_REGION = 3, 5  # an ISO 3166-2 code without its hyphen


@subroutine
def has_a_purpose(data: Bytes, position: int, traits: Int32s) -> bool:
    """Whether the scalars on either side call for the one at `position`."""
    scalar, width = scalar_at(data, position)
    role = traits[scalar] & ROLE
    before, after = traits_before(data, position, traits), traits_at(data, position + width, traits)
    if scalar == _ZERO_WIDTH_JOINER and after & PICTOGRAPH:
        if before & ROLE == SELECTOR:
            before = traits_before(data, scalar_start(data, position - 1), traits)
        return bool(before & (PICTOGRAPH | SHAPED))
    if role == JOINER:
        return bool((before | after) & SHAPED)
    if role == WORD_BREAK:
        return bool((before | after) & UNSPACED)
    if role == SOFT_HYPHEN:
        return bool(before & LETTER and (after & LETTER or scalar_at(data, position + width)[0] == _LF))
    if role == SELECTOR:
        return bool(before & HAS_VARIANTS or (before & EMOJI and _TEXT_STYLE <= scalar <= _EMOJI_STYLE))
    return bool(role == IDEOGRAPH_SELECTOR and before & IDEOGRAPH)


@step
def is_inside_a_run(data: Bytes, position: int, width: int, traits: Int32s) -> bool:
    """Whether the scalars on both sides have the same role as this one."""
    role = traits_at(data, position, traits) & ROLE
    before, after = traits_before(data, position, traits), traits_at(data, position + width, traits)
    return before & ROLE == role and after & ROLE == role


@subroutine
def has_right_to_left(data: Bytes, traits: Int32s) -> bool:
    position = 0
    while position < len(data):
        scalar, width = scalar_at(data, position)
        if traits[scalar] & RIGHT_TO_LEFT:
            return True
        position += width
    return False


@subroutine
def tags_end(data: Bytes, position: int, traits: Int32s) -> int:
    while traits_at(data, position, traits) & ROLE == TAG:
        position += _TAG_BYTES
    return position


@subroutine
def flag_end(data: Bytes, start: int) -> int:
    """Where the tags from `start` end if they spell a region's flag, such as Wales's. Otherwise `start`."""
    if start == 0 or scalar_at(data, scalar_start(data, start - 1))[0] != _BLACK_FLAG:
        return start
    for length in range(_LONGEST_REGION + 1):
        tag = scalar_at(data, start + length * _TAG_BYTES)[0]
        if tag == _CANCEL_TAG and length >= _SHORTEST_REGION:
            return start + (length + 1) * _TAG_BYTES
        if not (_TAG_A <= tag <= _TAG_Z or _TAG_0 <= tag <= _TAG_9):
            break
    return start
