"""One scan that finds every grapheme cluster of a batch, and the few that LF + NFC may change."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bytecite.boundary.grapheme_rules import JOINS
from bytecite.boundary.unicode_tables import PREPENDS, STEP_FLAGS, SUSPECT, unicode_tables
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

_LATIN_LEADS, _CYRILLIC_LEADS, _HAN_LEADS = (0xC3, 0xCB), (0xD0, 0xD1), (0xE4, 0xE9)

# The fields of `Clusters.tallies`. OVERSIZED is where the first cluster over the limit starts.
SCALARS, GRAPHEMES, OVERSIZED = range(3)
NONE = -1


class Clusters(NamedTuple):
    """Bit `p % 64` of word `p // 64` speaks of byte `p` of the batch's data."""

    edges: Int64s
    """A cluster starts here. The end of the data is an edge."""
    suspects: Int64s
    """A scalar starts here that makes its cluster worth normalizing."""
    tallies: Int32s
    suspect_count: int
    has_oversized: bool


class _Machine(NamedTuple):
    classes: Bytes
    steps: NDArray[np.uint32]


def find_clusters(texts: Texts) -> Clusters:
    tables = unicode_tables()
    return Clusters(*_scan(texts, _Machine(tables.classes, tables.steps)))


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
def _scan(texts: Texts, tables: _Machine) -> tuple[Int64s, Int64s, Int32s, int, bool]:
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
def _mark(data: Bytes, tables: _Machine, edges: Int64s, suspects: Int64s, scalars: Int64s) -> int:
    """Fill the three bitmaps. `edges` comes with the documents' starts."""
    last = after_control = after_return = suspect_count = 0
    for word in range(len(edges)):
        block = load_block(data, word * BLOCK)
        scalars[word] = starts = ~between(block, 0x80, 0xBF)
        returns = equal(block, CR)
        joined, suspect = equal(block, LF) & (returns << 1 | after_return) & ~edges[word], returns
        controls = between(block, 0, 0x1F) | equal(block, 0x7F)
        pending = between(block, 0xC0, 0xFF) & ~_plain_by_lead(block)
        if pending | last:
            pending &= ~_plain_by_three_bytes(data, word * BLOCK)
            fresh = edges[word] | controls << 1 | after_control
            last, joins, changes = _look_up(data, tables, word * BLOCK, pending, starts, fresh, last)
            joined, suspect = joined | joins & ~fresh, suspect | changes
        after_control, after_return = shift_down(controls, 63), shift_down(returns, 63)
        edges[word], suspects[word] = starts & ~joined, suspect
        suspect_count += count_bits(suspect)
    return suspect_count


@step
def _plain_by_lead(block: Any) -> int:
    """A plain scalar is of Kind.OTHER and untouched by NFC, and so needs no look."""
    return int(between(block, *_LATIN_LEADS) | between(block, *_CYRILLIC_LEADS) | between(block, *_HAN_LEADS))


@step
def _plain_by_three_bytes(data: Bytes, base: int) -> int:
    first, second, third = load_block(data, base), load_block(data, base + 1), load_block(data, base + 2)
    voicing_marks = equal(second, 0x82) & between(third, 0x99, 0x9A)
    kana = equal(first, 0xE3) & between(second, 0x81, 0x83) & ~voicing_marks
    dashes_and_quotes = equal(first, 0xE2) & equal(second, 0x80) & between(third, 0x90, 0xA7)
    return int(kana | dashes_and_quotes)


@step
def _look_up(
    data: Bytes, tables: _Machine, base: int, pending: int, starts: int, fresh: int, last: int
) -> tuple[int, int, int]:
    """Run the machine over a block's pending scalars, from the step of the scalar before the block.

    Return the step of its last scalar, the mask of those that join, and that of the suspects.
    """
    # Adding to the continuation bytes carries each bit on to the next scalar.
    follows = int(np.int64(np.uint64(pending << 1 | 1) + np.uint64(~starts))) & ~fresh
    ends_pending = pending >> highest_bit(starts) & 1
    joined = suspect = 0
    if last & PREPENDS:  # it takes in the next scalar, however plain
        pending |= 1 << lowest_bit(starts)
    while pending:
        bit = lowest_bit(pending)
        pending &= pending - 1
        state = np.uint64(last & ~STEP_FLAGS & -(follows >> bit & 1))  # a branch would be mispredicted
        last = int(np.int64(tables.steps[state + tables.classes[np.uint64(scalar_at(data, base + bit)[0])]]))
        joined |= (last & JOINS) << bit
        suspect |= int(last & SUSPECT != 0) << bit
        if last & PREPENDS:
            later = starts & ~first_bits(bit + 1)
            pending |= later & -later
    return last & -ends_pending, joined, suspect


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
