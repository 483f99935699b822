"""The tokens met so far in one call, so that each is scored once however often it occurs.

All that an entry holds follows from the token's bytes. So what the lexicon remembers or forgets
changes the time taken, never a result.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bytecite.columns.texts import Bytes, Int32s, Int64s
from bytecite.kernels.compiler import step, subroutine
from bytecite.kernels.scalars import scalar_at
from bytecite.kernels.simd import BLOCK, append_bytes, first_bits, load_word, shift_down
from bytecite.language.model import MAX_TOKEN_BYTES, Model
from bytecite.language.ngrams import LONGEST_FEATURE, RESTART, SPACE
from bytecite.language.parameters import LANES
from bytecite.language.shapes import LATIN_WORD, shape_of
from bytecite.language.traits import CASED_SCALARS

SPELLING_PARTS = MAX_TOKEN_BYTES // 8
ENTRY = np.dtype(
    [
        ("spelling", np.int64, SPELLING_PARTS),
        ("first_feature", np.int32),
        ("end_feature", np.int32),
        ("size", np.int32),
        ("code_cost", np.int32),
        ("kind", np.int32),
        ("weight", np.int32),
        ("switch_after", np.int16),
        ("switch_before", np.int16),
    ],
    align=True,
)
ENTRIES, SPELLED = range(2)
"""The fields of `Lexicon.used`."""
WALKERS = 16

_MAX_ENTRIES = 1 << 16
_SLOTS_PER_ENTRY = 4
_MAX_SLOT_BITS = (_MAX_ENTRIES * _SLOTS_PER_ENTRY - 1).bit_length()
_MULTIPLIER = 0x2545_F491_4F6C_DD1D


class Lexicon(NamedTuple):
    """`slots` gives an entry by the hash of its token. Entry 0 matches no token.

    `spelled` holds the words as the model reads them, and `features` what it found at each of those bytes.
    """

    slots: NDArray[np.uint16]
    entries: NDArray[np.void]
    costs: Bytes
    spelled: Bytes
    features: Int32s
    rows: Int64s
    used: Int64s

    @classmethod
    def for_text(cls, size: int) -> "Lexicon":
        """An empty lexicon with room for all of a text's tokens, or for many windows of them."""
        capacity = min(1 << (size + 1).bit_length(), _MAX_ENTRIES)
        room = LONGEST_FEATURE + capacity * (MAX_TOKEN_BYTES + 2) + BLOCK
        entries = _aligned_bytes(capacity * ENTRY.itemsize).view(ENTRY)
        entries[:1] = 0
        return cls(
            np.zeros(capacity * _SLOTS_PER_ENTRY, np.uint16),
            entries,
            _aligned_bytes(capacity * LANES),
            np.empty(room, np.uint8),
            np.empty(room, np.int32),
            np.zeros(WALKERS, np.int64),
            np.array((1, LONGEST_FEATURE), np.int64),
        )


def _aligned_bytes(size: int) -> Bytes:
    """An entry is as large as a cache line, and should not lie across two."""
    room = np.empty(size + BLOCK, np.uint8)
    return room[-room.ctypes.data % BLOCK :][:size]


@step
def make_room(lexicon: Lexicon, tokens: int) -> None:
    """Forget everything, unless this many new tokens fit."""
    if lexicon.used[ENTRIES] + tokens > len(lexicon.entries):
        for slot in range(len(lexicon.slots)):
            lexicon.slots[slot] = 0
        lexicon.used[ENTRIES], lexicon.used[SPELLED] = 1, LONGEST_FEATURE


@step
def spell(data: Bytes, start: int, size: int, spelling: Int64s) -> None:
    """Write a token's bytes, padded with zeros, which no token holds."""
    for part in range(SPELLING_PARTS):
        spelling[part] = load_word(data, start + 8 * part) & first_bits(8 * max(size - 8 * part, 0))


@step
def slot_of(lexicon: Lexicon, spelling: Int64s) -> int:
    mixed = 0
    for part in range(SPELLING_PARTS):
        mixed += (2 * part + 1) * spelling[part]
    return int(shift_down(mixed * _MULTIPLIER, 64 - _MAX_SLOT_BITS)) & (len(lexicon.slots) - 1)


@step
def is_entry_of(lexicon: Lexicon, number: int, spelling: Int64s) -> bool:
    difference = 0
    for part in range(SPELLING_PARTS):
        difference |= lexicon.entries[number].spelling[part] ^ spelling[part]
    return difference == 0


@step
def enter(model: Model, lexicon: Lexicon, spelling: Int64s, data: Bytes, start: int, size: int) -> int:
    """Return the number of a token's entry. A new one has no costs until `score_new_entries`."""
    slot = slot_of(lexicon, spelling)
    if not is_entry_of(lexicon, lexicon.slots[slot], spelling):
        number = lexicon.slots[slot] = lexicon.used[ENTRIES]
        lexicon.used[ENTRIES] += 1
        for part in range(SPELLING_PARTS):
            lexicon.entries[number].spelling[part] = spelling[part]
        _describe(model, lexicon, number, data, start, size)
    return int(lexicon.slots[slot])


@step
def _describe(model: Model, lexicon: Lexicon, number: int, data: Bytes, start: int, size: int) -> None:
    entry, shape = lexicon.entries[number], shape_of(model, data, start, size)
    entry.size, entry.kind, entry.weight = size, shape.kind, shape.weight
    entry.code_cost = shape.code_cost
    entry.switch_before, entry.switch_after = shape.switch_before, shape.switch_after
    at = lexicon.used[SPELLED]
    entry.first_feature = entry.end_feature = at + 1
    if shape.kind >= LATIN_WORD:
        lexicon.spelled[at] = SPACE if shape.is_spaced else RESTART
        append_bytes(lexicon.spelled, at + 1, data, start, size)
        if shape.is_upper_case:
            _lower(model, lexicon.spelled, at + 1, at + 1 + size)
        lexicon.spelled[at + 1 + size] = SPACE
        entry.end_feature = lexicon.used[SPELLED] = at + 1 + size + shape.is_spaced


@subroutine
def _lower(model: Model, text: Bytes, position: int, end: int) -> None:
    while position < end:
        scalar, width = scalar_at(text, position)
        if scalar < CASED_SCALARS:
            for offset in range(width):
                text[position + offset] = model.lower_case[scalar] >> 8 * offset & 0xFF
        position += width
