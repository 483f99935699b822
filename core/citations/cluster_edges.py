"""Every grapheme cluster edge of one normalized text, found without numba so that lookups start quickly."""

import numpy as np
from numpy.typing import NDArray

from bytecite.boundary.grapheme_rules import AFTER_PLAIN, AT_START, CLASS_MASK, JOINS, Kind
from bytecite.boundary.unicode_tables import unicode_tables
from bytecite.citations.marks import Flags, code_points, scalar_starts
from bytecite.columns.texts import Bytes

_STATE = ~np.uint16(JOINS)


def cluster_starts(text: bytes) -> Flags:
    """Whether a cluster starts at each byte. The end of the text counts as a start."""
    starts = scalar_starts(text)
    if not text.isascii():
        properties, transitions, *_ = unicode_tables()
        # No cluster crosses a line feed, so the two that are added stand for the text's ends.
        kinds = properties[code_points(f"\n{text.decode()}\n")] & np.uint8(CLASS_MASK)
        states = _states_after(kinds, transitions)
        starts[starts.copy()] = transitions[states[:-1] | kinds[1:]] & JOINS == 0
    return starts


def _states_after(kinds: Bytes, transitions: NDArray[np.uint16]) -> NDArray[np.uint16]:
    """The state of the rules after each scalar. For most kinds it does not depend on the state before."""
    states: NDArray[np.uint16] = transitions[AT_START | kinds] & _STATE
    states[_closing_flag_halves(kinds)] = AFTER_PLAIN
    by_state = transitions.reshape(-1, CLASS_MASK + 1) & _STATE
    carries = (by_state != by_state[0]).any(axis=0)[kinds] & (kinds != Kind.REGIONAL_INDICATOR)
    pending = np.flatnonzero(carries[1:] & ~carries[:-1]) + 1
    while len(pending):  # all runs advance together, and the cluster limit bounds the longest
        states[pending] = transitions[states[pending - 1] | kinds[pending]] & _STATE
        pending = pending[carries[pending + 1]] + 1
    return states


def _closing_flag_halves(kinds: Bytes) -> NDArray[np.intp]:
    halves = np.flatnonzero(kinds == Kind.REGIONAL_INDICATOR)
    run_starts = np.maximum.accumulate(np.where(kinds[halves - 1] == Kind.REGIONAL_INDICATOR, 0, halves))
    return np.compress((halves - run_starts) % 2 == 1, halves)
