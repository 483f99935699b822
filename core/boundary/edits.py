"""What LF + NFC does to each distinct cluster, and whether that could move the edges between clusters."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bytecite.boundary.clusters import CR
from bytecite.boundary.grapheme_rules import AT_START, CLASS_MASK, JOINS
from bytecite.columns.texts import Bytes, Int64s
from bytecite.kernels.compiler import kernel, step, subroutine
from bytecite.kernels.scalars import scalar_at

# The kinds of rewrite that each document counts.
CRLF_REWRITES, BARE_CR_REWRITES, NFC_REWRITES, TALLIES = range(4)
UNCHANGED = -1

# The columns of an edit. EDIT_SCALARS is how many it adds.
EDIT_SIZE, EDIT_NEW_START, EDIT_NEW_SIZE, EDIT_TALLY, EDIT_SCALARS, _EDIT_COLUMNS = range(6)


class _Shape(NamedTuple):
    """All that the cluster rules see of a form from outside."""

    size: int
    scalars: int
    clusters: int
    first_kind: int
    last_state: int


@kernel
def pair_forms(
    old: Bytes, new: Bytes, properties: Bytes, transitions: NDArray[np.uint16]
) -> tuple[Int64s, bool]:
    """Match two pools of NUL-ended forms. Return an edit for each, and whether all edges surely stay."""
    edits = np.empty((len(old) // 2, _EDIT_COLUMNS), np.int64)
    form = start = new_start = 0
    keeps_edges = True
    while start < len(old):
        before = _shape(old, start, properties, transitions)
        after = _shape(new, new_start, properties, transitions)
        is_same = before.size == after.size
        for at in range(min(before.size, after.size)):
            is_same &= old[start + at] == new[new_start + at]
        tally = NFC_REWRITES if old[start] != CR else CRLF_REWRITES if before.size == 2 else BARE_CR_REWRITES
        edits[form, EDIT_TALLY] = UNCHANGED if is_same else tally
        edits[form, EDIT_SIZE], edits[form, EDIT_SCALARS] = before.size, after.scalars - before.scalars
        edits[form, EDIT_NEW_START], edits[form, EDIT_NEW_SIZE] = new_start, after.size
        keeps_edges &= _meets_neighbours_alike(before, after, transitions)
        form, start, new_start = form + 1, start + before.size + 1, new_start + after.size + 1
    return edits, keeps_edges


@subroutine
def _shape(pool: Bytes, start: int, properties: Bytes, transitions: NDArray[np.uint16]) -> _Shape:
    position, scalars, clusters, state = start, 0, 0, AT_START
    while pool[position]:
        scalar, width = scalar_at(pool, position)
        transition = int(np.int64(transitions[state | properties[scalar] & CLASS_MASK]))
        position, scalars, state = position + width, scalars + 1, transition & ~JOINS
        clusters += ~transition & JOINS
    first_kind = int(np.int64(properties[scalar_at(pool, start)[0]])) & CLASS_MASK
    return _Shape(position - start, scalars, clusters, first_kind, state)


@step
def _meets_neighbours_alike(before: _Shape, after: _Shape, transitions: NDArray[np.uint16]) -> bool:
    is_alike = after.clusters == 1 and after.last_state == before.last_state
    for state in range(0, len(transitions), CLASS_MASK + 1):
        is_alike &= (
            transitions[state | before.first_kind] ^ transitions[state | after.first_kind]
        ) & JOINS == 0
    return is_alike
