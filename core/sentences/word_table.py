"""A hash table that kernels can read: each slot holds a word's hash, and its roles in the low bits."""

from collections.abc import Iterable

import numpy as np

from bytecite.columns.texts import Bytes, Int64s, Texts, frozen
from bytecite.kernels.compiler import kernel, step
from bytecite.kernels.simd import first_bits, load_word, shift_down

_ROLE_BITS = 12
_ROLES = (1 << _ROLE_BITS) - 1
_MULTIPLIER = 0x2545_F491_4F6C_DD1D


def table_of(entries: Iterable[tuple[bytes, int, int]]) -> Int64s:
    """A read-only table, at least half empty, of each entry's word, seed and role."""
    words, seeds, roles = zip(*entries, strict=True)
    table = np.zeros(2 << len(words).bit_length(), np.int64)
    _fill(table, Texts.of(words), np.array(seeds), np.array(roles))
    return frozen(table)


@kernel
def _fill(table: Int64s, words: Texts, seeds: Int64s, roles: Int64s) -> None:
    for row in range(len(roles)):
        add_roles(
            table, hash_word(seeds[row], words.data, words.offsets[row], words.offsets[row + 1]), roles[row]
        )


@step
def hash_word(seed: int, data: Bytes, start: int, end: int) -> int:
    key = (seed + 1) * _MULTIPLIER
    for position in range(start, end, 8):
        key = (key ^ load_word(data, position) & first_bits(8 * (end - position))) * _MULTIPLIER
        key = (key ^ shift_down(key, 32)) * _MULTIPLIER
    return key ^ shift_down(key, 32)  # type: ignore[no-any-return]


@step
def add_roles(table: Int64s, key: int, roles: int) -> None:
    table[_slot(table, key)] |= key & ~_ROLES | roles


@step
def roles_of(table: Int64s, key: int) -> int:
    return int(table[_slot(table, key)] & _ROLES)


@step
def _slot(table: Int64s, key: int) -> int:
    slot = key >> _ROLE_BITS & len(table) - 1
    while table[slot] and (table[slot] ^ key) & ~_ROLES:
        slot = slot + 1 & len(table) - 1
    return slot
