"""The quick part of the security scan, which passes over all that needs no closer look."""

from typing import Any

from bytecite.columns.texts import Bytes, Int32s
from bytecite.kernels.compiler import step
from bytecite.kernels.scalars import scalar_at
from bytecite.kernels.simd import BLOCK, between, equal, first_bits, load_block, lowest_bit, shift_down
from bytecite.security.traits import CASELESS_LOOKALIKE, LATIN, OTHER_SCRIPT, ROLE, SCRIPT, traits_at

# Under these lead bytes every scalar is a Cyrillic letter, or has no script and no role.
CYRILLIC_LEADS, HAN_LEADS = (0xD0, 0xD1), (0xE4, 0xE9)

_FIRST_LEAD, _LAST_LEAD = 0xC2, 0xF4
_TAB, _CR, _SPACE, _DELETE = b"\t\r \x7f"
_DIGITS, _CAPITALS, _SMALLS = tuple(b"09"), tuple(b"AZ"), tuple(b"az")


@step
def next_suspect(data: Bytes, start: int, traits: Int32s) -> int:
    """The next control, or the next letter beyond ASCII whose neighbour in a word is of another script."""
    for at in range(start, len(data), BLOCK):
        block = load_block(data, at)
        controls = between(block, 0, _SPACE - 1) & ~between(block, _TAB, _CR) | equal(block, _DELETE)
        leads = between(block, _FIRST_LEAD, _LAST_LEAD)
        pending = (controls | (leads & ~_plain_leads(block) if leads else 0)) & first_bits(len(data) - at)
        while pending:
            position: int = at + lowest_bit(pending)
            pending &= pending - 1
            scalar, width = scalar_at(data, position)
            if traits[scalar] & ROLE:
                return position
            script = traits[scalar] & SCRIPT
            if script and _changes_script(data, position, width, script, traits):
                return position
    return len(data)


@step
def _changes_script(data: Bytes, position: int, width: int, script: int, traits: Int32s) -> bool:
    # A neighbour before it that is not ASCII has had its own turn.
    before = traits[data[position - 1]] & SCRIPT if position and data[position - 1] < 0x80 else 0
    after = traits_at(data, position + width, traits) & SCRIPT
    if script == CASELESS_LOOKALIKE:
        return bool(before == LATIN and after == LATIN)
    is_apart = (before != 0) & (before != script) | (after != 0) & (after != script)
    return bool(is_apart & ((script >= OTHER_SCRIPT) | (after >= OTHER_SCRIPT)))


@step
def _plain_leads(block: Any) -> int:
    """Han, and the Cyrillic letters whose neighbours are in this block and are Cyrillic or end a word."""
    cyrillic = between(block, *CYRILLIC_LEADS)
    in_words = between(block, *_DIGITS) | between(block, *_CAPITALS) | between(block, *_SMALLS)
    harmless = cyrillic | between(block, 0, _DELETE) & ~in_words
    return int(between(block, *HAN_LEADS) | cyrillic & ~in_words << 1 & shift_down(harmless, 2))
