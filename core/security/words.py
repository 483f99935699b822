"""Steps that judge whether a word mixes scripts so as to pass for a word of one."""

from bytecite.columns.texts import Bytes, Int32s
from bytecite.kernels.compiler import step, subroutine
from bytecite.kernels.scalars import scalar_at, scalar_start
from bytecite.security.traits import (
    CASELESS_LOOKALIKE,
    GREEK,
    LATIN,
    LOOKS_LIKE,
    NEUTRAL,
    SCRIPT,
    SCRIPT_COUNT,
    SMALL,
    traits_at,
    traits_before,
)

_BACKSLASH, _PERCENT = b"\\%"
_FEWEST_LETTERS = 2


@subroutine
def word_around(data: Bytes, position: int, floor: int, traits: Int32s) -> tuple[int, int]:
    """The run of cased letters, marks and digits that holds `position` and starts no earlier than `floor`."""
    start = end = position
    while start > floor and _is_in_word(data, scalar_start(data, start - 1), traits):
        start = scalar_start(data, start - 1)
    while _is_in_word(data, end, traits):
        end += scalar_at(data, end)[1]
    is_escaped = start > 0 and (data[start - 1] == _BACKSLASH or data[start - 1] == _PERCENT)
    if is_escaped and start < position and data[start] < 0x80:  # the letter of \n or %s is not the word's
        start += 1
    return start, end


@subroutine
def is_confusable(data: Bytes, start: int, end: int, traits: Int32s) -> bool:
    """Whether the word has letters of several scripts, and all could pass for letters of one."""
    scripts, disguises, position = 0, -1, start
    while position < end:
        scalar, width = scalar_at(data, position)
        if traits[scalar] & SCRIPT != NEUTRAL:
            scripts |= 1 << (traits[scalar] & SCRIPT)
            disguises &= traits[scalar] >> LOOKS_LIKE
        position += width
    if scripts & (scripts - 1) == 0:
        return False
    if disguises >> LATIN & 1 and not _is_notation(data, start, end, scripts, traits):
        return True
    for script in range(GREEK, SCRIPT_COUNT):
        if disguises >> script & 1:
            own = _count(data, start, end, SCRIPT, script, traits)
            if own >= max(_FEWEST_LETTERS, _count(data, start, end, SCRIPT, LATIN, traits)):
                return True
    return False


@step
def _is_in_word(data: Bytes, position: int, traits: Int32s) -> bool:
    """Japanese, Arabic and the like attach to foreign words, so their letters count only inside one."""
    scalar, width = scalar_at(data, position)
    if traits[scalar] & SCRIPT != CASELESS_LOOKALIKE:
        return bool(traits[scalar] & SCRIPT)
    before, after = traits_before(data, position, traits), traits_at(data, position + width, traits)
    return before & SCRIPT == LATIN and after & SCRIPT == LATIN


@step
def _is_notation(data: Bytes, start: int, end: int, scripts: int, traits: Int32s) -> bool:
    """One small Greek letter among Latin capitals, as in TNFα, or beside one letter, as in hν."""
    return (
        scripts == 1 << LATIN | 1 << GREEK
        and _count(data, start, end, SCRIPT, GREEK, traits) == 1
        and _count(data, start, end, SCRIPT | SMALL, GREEK | SMALL, traits) == 1
        and _count(data, start, end, SCRIPT | SMALL, LATIN | SMALL, traits) < _FEWEST_LETTERS
    )


@subroutine
def _count(data: Bytes, start: int, end: int, field: int, value: int, traits: Int32s) -> int:
    count = 0
    while start < end:
        scalar, width = scalar_at(data, start)
        count += traits[scalar] & field == value
        start += width
    return count
