"""A hash table that kernels can read: each slot holds a word's hash, and its roles in the low bits."""

import numpy as np

from bytecite.columns.texts import Bytes, Int64s
from bytecite.kernels.compiler import step
from bytecite.kernels.simd import first_bits, load_word, shift_down

_ROLE_BITS = 12
_ROLES = (1 << _ROLE_BITS) - 1
_MULTIPLIER = 0x2545_F491_4F6C_DD1D


def empty_table(words: int) -> Int64s:
    """A table that `words` words leave at least half empty."""
    return np.zeros(2 << words.bit_length(), np.int64)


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
