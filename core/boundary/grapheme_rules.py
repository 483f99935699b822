"""The rules of extended grapheme clusters (UAX #29), as a state machine over classes of scalars."""

from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

CLASS_BITS = 5
CLASS_MASK = (1 << CLASS_BITS) - 1
JOINS = 1
"""A transition is the next state, which is a multiple of 1 << CLASS_BITS, plus this bit if no edge falls."""

AFTER_PLAIN, AT_START = 0, 1 << CLASS_BITS


class Kind(IntEnum):
    """Grapheme_Cluster_Break, split where Extended_Pictographic or Indic_Conjunct_Break also matter."""

    OTHER = 0
    CONTROL = auto()
    PREPEND = auto()
    SPACING_MARK = auto()
    REGIONAL_INDICATOR = auto()
    L = auto()
    V = auto()
    T = auto()
    LV = auto()
    LVT = auto()
    ZWJ = auto()
    EXTEND = auto()
    CONJUNCT_EXTEND = auto()
    LINKER_EXTEND = auto()
    LINKER = auto()
    CONSONANT = auto()
    PICTOGRAPH = auto()


_EXTENDS = {Kind.EXTEND, Kind.CONJUNCT_EXTEND, Kind.LINKER_EXTEND}
_MARKS = frozenset({*_EXTENDS, Kind.ZWJ, Kind.SPACING_MARK})
_HANGUL_FOLLOWERS = {
    Kind.L: {Kind.L, Kind.V, Kind.LV, Kind.LVT},
    Kind.V: {Kind.V, Kind.T},
    Kind.LV: {Kind.V, Kind.T},
    Kind.T: {Kind.T},
    Kind.LVT: {Kind.T},
}


class _State(NamedTuple):
    joiners: frozenset[Kind]
    in_emoji: bool = False


def transitions() -> NDArray[np.uint16]:
    """The table of transitions, indexed by a state plus a kind. CR LF is left to the caller."""
    states = [_State(_MARKS), _State(frozenset())]
    table: list[int] = []
    for state in states:  # grows as states are reached
        row = [0] * (1 << CLASS_BITS)
        for kind in Kind:
            after = _after(state, kind)
            if after not in states:
                states.append(after)
            row[kind] = states.index(after) << CLASS_BITS | (JOINS if kind in state.joiners else 0)
        table += row
    return np.array(table, np.uint16)


def _after(state: _State, kind: Kind) -> _State:
    if kind is Kind.CONTROL:
        return _State(frozenset())
    joiners = {*_MARKS, *_HANGUL_FOLLOWERS.get(kind, ())}
    if kind is Kind.PREPEND:
        joiners = set(Kind) - {Kind.CONTROL}
    was_prepend = Kind.OTHER in state.joiners
    if kind is Kind.REGIONAL_INDICATOR and (was_prepend or kind not in state.joiners):
        joiners.add(kind)
    if kind is Kind.ZWJ and state.in_emoji:
        joiners.add(Kind.PICTOGRAPH)
    stays_linked = (
        kind in (Kind.CONJUNCT_EXTEND, Kind.ZWJ) and Kind.CONSONANT in state.joiners and not was_prepend
    )
    if stays_linked or kind in (Kind.LINKER, Kind.LINKER_EXTEND):
        joiners.add(Kind.CONSONANT)
    return _State(frozenset(joiners), kind is Kind.PICTOGRAPH or (state.in_emoji and kind in _EXTENDS))
