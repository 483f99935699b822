"""A hash table of short ASCII names that kernels can search."""

import zlib
from collections.abc import Sequence

import numpy as np

from bytecite.columns.texts import Bytes, Int64s
from bytecite.kernels.compiler import step
from bytecite.kernels.simd import first_bits, load_word

LONGEST_NAME = 32
UNKNOWN = 0
"""The number of every name that a table lacks. The others count from one."""

_WORDS = LONGEST_NAME // 8
_SIZE, _NUMBER = _WORDS, _WORDS + 1
_MIXER = 0x2545_F491_4F6C_DD1D
_LETTER_BITS = 0x4040_4040_4040_4040


def name_table(names: Sequence[str]) -> Int64s:
    """A row for each slot: the name in words, its size and its number. Most slots stay empty."""
    table = np.zeros((2 << len(names).bit_length(), _NUMBER + 1), np.int64)
    words = np.array(names, f"S{LONGEST_NAME}").view(np.int64).reshape(-1, _WORDS)
    numbers: dict[int, int] = {}
    for number, word in enumerate(words[:, 0].tolist(), 1):
        slot = first_slot(word) % len(table)
        while slot in numbers:
            slot = (slot + 1) % len(table)
        numbers[slot] = number
    table[list(numbers)] = np.column_stack([words, list(map(len, names)), list(numbers.values())])
    return table


def checksum(*tables: Int64s | Bytes) -> int:
    """Kernels embed global arrays, and their cache watches only integers. This makes one of the other."""
    return zlib.crc32(b"".join(table.tobytes() for table in tables))


@step
def find_name(table: Int64s, data: Bytes, start: int, size: int, any_case: bool) -> int:
    """The number of the name `data[start:start + size]`."""
    first = word_at(data, start, size, any_case)
    slot = first_slot(first)
    while True:
        slot &= len(table) - 1
        if table[slot, 0] == first and table[slot, _SIZE] == size:
            at = 8
            while at < size and table[slot, at >> 3] == word_at(data, start + at, size - at, any_case):
                at += 8
            if at >= size:
                return int(table[slot, _NUMBER])
        if table[slot, _NUMBER] == UNKNOWN:
            return UNKNOWN
        slot += 1


@step
def first_slot(word: int) -> int:
    return word * _MIXER >> 48


@step
def word_at(data: Bytes, start: int, size: int, any_case: bool) -> int:
    """Up to eight of `size` bytes as one number, with letters in lower case if `any_case`."""
    word: int = load_word(data, start) & first_bits(8 * size)
    return word | (word & _LETTER_BITS) >> 1 if any_case else word
