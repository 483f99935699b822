"""One scan that finds every grapheme cluster of a batch, and the few that LF + NFC may change."""

from typing import NamedTuple

import numpy as np

from bytecite.boundary.grapheme_rules import AFTER_PLAIN, AT_START, CLASS_MASK, JOINS, Kind
from bytecite.boundary.unicode_tables import (
    PLAIN_WEIGHT,
    TOLERANCE_SHIFT,
    WEIGHT_SHIFT,
    UnicodeTables,
    unicode_tables,
)
from bytecite.columns.texts import Bytes, Int32s, Int64s, Texts
from bytecite.kernels.compiler import kernel, step
from bytecite.kernels.scalars import scalar_at
from bytecite.kernels.simd import (
    BLOCK,
    between,
    count_bits,
    equal,
    first_bits,
    highest_bit,
    load_block,
    lowest_bit,
    shift_down,
)
from bytecite.policy import MAX_CLUSTER_BYTES

LF, CR = ord("\n"), ord("\r")

# Lead bytes under which every scalar is of Kind.OTHER and untouched by NFC: Latin, Cyrillic and Han.
LATIN_LEADS, CYRILLIC_LEADS, HAN_LEADS = (0xC3, 0xCB), (0xD0, 0xD1), (0xE4, 0xE9)

# The fields of `Clusters.tallies`. OVERSIZED is where the first cluster over the limit starts.
SCALARS, GRAPHEMES, OVERSIZED = range(3)
NONE = -1

_PREPEND = int(Kind.PREPEND)


class Clusters(NamedTuple):
    """Bit `p % 64` of word `p // 64` speaks of byte `p` of the batch's data."""

    edges: Int64s
    """A cluster starts here. The end of the data is an edge."""
    suspects: Int64s
    """A scalar starts here that makes its cluster worth normalizing."""
    tallies: Int32s
    suspect_count: int
    has_oversized: bool


class _Carry(NamedTuple):
    """What the last scalar that was looked up leaves for the next."""

    end: int
    state: int
    weight: int
    forced: int


def find_clusters(texts: Texts) -> Clusters:
    return Clusters(*_scan(texts, unicode_tables()))


@step
def cluster_around(edges: Int64s, position: int) -> tuple[int, int]:
    """The start and end of the cluster that holds `position`."""
    first = last = position >> 6
    through = first_bits((position & 63) + 1)
    before, after = edges[first] & through, edges[first] & ~through
    while not before:
        first -= 1
        before = edges[first]
    while not after:
        last += 1
        after = edges[last]
    return first * BLOCK + highest_bit(before), last * BLOCK + lowest_bit(after)


@kernel
def widen_spans(edges: Int64s, offsets: Int64s, starts: Int32s, ends: Int32s, firsts: Int64s) -> Int32s:
    """Each document's nonempty spans, widened to whole clusters."""
    widened = np.empty((2, len(starts)), np.int32)
    for document in range(len(firsts) - 1):
        base = offsets[document]
        for span in range(firsts[document], firsts[document + 1]):
            widened[0, span] = cluster_around(edges, base + starts[span])[0] - base
            widened[1, span] = cluster_around(edges, base + ends[span] - 1)[1] - base
    return widened


@kernel
def _scan(texts: Texts, tables: UnicodeTables) -> tuple[Int64s, Int64s, Int32s, int, bool]:
    words = len(texts.data) // BLOCK + 1
    edges, suspects, scalars = np.zeros(words, np.int64), np.empty(words, np.int64), np.empty(words, np.int64)
    for offset in texts.offsets:
        edges[offset >> 6] |= 1 << (offset & 63)
    suspect_count = _mark(texts.data, tables, edges, suspects, scalars)
    tallies = np.empty((3, len(texts.offsets) - 1), np.int32)
    has_oversized = False
    for document in range(len(texts.offsets) - 1):
        start, end = texts.offsets[document], texts.offsets[document + 1]
        tallies[SCALARS, document] = _bits_between(scalars, start, end)
        tallies[GRAPHEMES, document] = graphemes = _bits_between(edges, start, end)
        could_be_oversized = end - start - graphemes >= MAX_CLUSTER_BYTES
        tallies[OVERSIZED, document] = _first_oversized(edges, start, end) if could_be_oversized else NONE
        has_oversized |= tallies[OVERSIZED, document] != NONE
    return edges, suspects, tallies, suspect_count, has_oversized


@step
def _mark(data: Bytes, tables: UnicodeTables, edges: Int64s, suspects: Int64s, scalars: Int64s) -> int:
    """Fill the three bitmaps. `edges` comes with the documents' starts."""
    carry = _Carry(0, AT_START, PLAIN_WEIGHT, 0)
    after_control = after_return = suspect_count = 0
    for word in range(len(edges)):
        block = load_block(data, word * BLOCK)
        controls, returns = between(block, 0, 0x1F) | equal(block, 0x7F), equal(block, CR)
        joined = equal(block, LF) & (returns << 1 | after_return) & ~edges[word]
        fresh = edges[word] | controls << 1 | after_control
        after_control, after_return = shift_down(controls, 63), shift_down(returns, 63)
        plain = between(block, *LATIN_LEADS) | between(block, *CYRILLIC_LEADS) | between(block, *HAN_LEADS)
        pending, suspect = between(block, 0xC0, 0xFF) & ~plain | carry.forced, returns
        if pending:
            carry, also_joined, also_suspect = _look_up(data, tables, word * BLOCK, pending, fresh, carry)
            joined, suspect = joined | also_joined, suspect | also_suspect
        scalars[word] = starts = ~between(block, 0x80, 0xBF)
        edges[word], suspects[word] = starts & ~joined, suspect
        suspect_count += count_bits(suspect)
    return suspect_count


@step
def _look_up(
    data: Bytes, tables: UnicodeTables, base: int, pending: int, fresh: int, carry: _Carry
) -> tuple[_Carry, int, int]:
    """Run the rules over a block's pending scalars. Return the masks of those that join, and the suspects."""
    end, state, weight, _ = carry
    joined = suspect = forced = 0
    while pending:
        position, bit = base + lowest_bit(pending), pending & -pending
        pending ^= bit
        scalar, width = scalar_at(data, position)
        properties = int(np.int64(tables.properties[np.uint64(scalar)]))
        adjacent = -int(position == end)  # masks in place of branches, which would be mispredicted
        state = (state & adjacent | AFTER_PLAIN & ~adjacent) & -int(fresh & bit == 0)
        weight = weight & adjacent | PLAIN_WEIGHT & ~adjacent
        transition = int(np.int64(tables.transitions[np.uint64(state | properties & CLASS_MASK)]))
        joined |= bit & -(transition & JOINS)
        suspect |= bit & -int(weight > properties >> TOLERANCE_SHIFT & 0xFF)
        end, state, weight = position + width, transition & ~JOINS, properties >> WEIGHT_SHIFT
        if properties & CLASS_MASK == _PREPEND:  # it takes in the next scalar, however plain
            if end - base < BLOCK:
                pending |= 1 << (end - base)
            else:
                forced = 1 << (end - base - BLOCK)
    return _Carry(end, state, weight, forced), joined, suspect


@step
def _bits_between(bitmap: Int64s, start: int, end: int) -> int:
    total = count_bits(bitmap[end >> 6] & first_bits(end & 63))
    for word in range(start >> 6, end >> 6):
        total += count_bits(bitmap[np.uint64(word)])
    return int(total - count_bits(bitmap[start >> 6] & first_bits(start & 63)))


@step
def _first_oversized(edges: Int64s, start: int, end: int) -> int:
    # A cluster over the limit holds one of these probes.
    for probe in range(start, end, MAX_CLUSTER_BYTES):
        cluster_start, cluster_end = cluster_around(edges, probe)
        if cluster_end - cluster_start > MAX_CLUSTER_BYTES:
            return cluster_start - start
    return NONE
