"""The cheapest way to label a window of tokens, when each change of language has a cost (Viterbi)."""

from typing import NamedTuple

import numpy as np

from bytecite.columns.texts import Bytes, Int32s, Int64s
from bytecite.kernels.compiler import step, subroutine
from bytecite.kernels.language_vectors import (
    above_lowest,
    every_lane,
    lesser,
    load_lanes,
    plus,
    prefetch_item,
    prefetch_lanes,
    store_lanes,
)
from bytecite.language.lexicon import SPELLING_PARTS, Lexicon, enter, is_entry_of, slot_of, spell
from bytecite.language.model import Model
from bytecite.language.ngrams import MAX_COST
from bytecite.language.parameters import LANES
from bytecite.language.shapes import NEVER
from bytecite.language.tokens import IN_WORD, next_token

WINDOW_TOKENS = 1024
LOOKAHEAD_TOKENS = 64
"""A window's last tokens are read again by the next, so that no label is settled without what follows it."""


class Window(NamedTuple):
    """For each token: its place and bytes, the line ends before it, its slot and entry, what a change of
    language before it costs, and its label. `unknown` lists the tokens that the lexicon lacks.

    Row `t` of `behind` is what the best path into each label costs over the best of all, before token `t`.
    """

    starts: Int64s
    spellings: Int64s
    sizes: Int32s
    line_ends: Int32s
    slots: Int32s
    entries: Int32s
    switches: Int32s
    labels: Int32s
    unknown: Int32s
    behind: Bytes

    @classmethod
    def empty(cls) -> "Window":
        size = WINDOW_TOKENS + 1
        return cls._make(
            (
                np.empty(size, np.int64),
                np.empty((size, SPELLING_PARTS), np.int64),
                *np.empty((7, size), np.int32),
                np.empty(size * LANES, np.uint8),
            )
        )


@subroutine
def read_window(model: Model, lexicon: Lexicon, window: Window, data: Bytes, end: int) -> int:
    """Read tokens from `starts[0]`, and return how many. Each loop prefetches what the next one reads."""
    count, position = 0, window.starts[0]
    while position < end and count < WINDOW_TOKENS:
        size, following, window.line_ends[count + 1] = next_token(model, data, position, end)
        spell(data, position, size, window.spellings[count])
        slot = slot_of(lexicon, window.spellings[count])
        prefetch_item(lexicon.slots, slot)
        window.starts[count], window.sizes[count], window.slots[count] = position, size, slot
        count, position = count + 1, following
    window.starts[count] = position
    for token in range(count):
        window.entries[token] = lexicon.slots[np.uint32(window.slots[token])]
        prefetch_item(lexicon.entries, window.entries[token])
    # New tokens wait for a loop of their own, since a branch on each would be unpredictable.
    unknowns = 0
    for token in range(count):
        window.unknown[unknowns] = token
        unknowns += not is_entry_of(lexicon, int(np.uint32(window.entries[token])), window.spellings[token])
        prefetch_lanes(lexicon.costs, window.entries[token] * LANES)
    for index in range(unknowns):
        token = window.unknown[index]
        start, size = window.starts[token], window.sizes[token]
        window.entries[token] = enter(model, lexicon, window.spellings[token], data, start, size)
    return count


@step
def _switch_before(model: Model, lexicon: Lexicon, window: Window, token: int) -> int:
    line_ends = window.line_ends[token]
    at_line = model.costs.switch_at_block if line_ends > 1 else model.costs.switch_at_clause
    switch = min(lexicon.entries[window.entries[token - 1]].switch_after, at_line if line_ends else NEVER)
    switch = max(switch, lexicon.entries[window.entries[token]].switch_before)
    return NEVER if line_ends == IN_WORD else switch


@step
def start_freely(model: Model, window: Window) -> None:
    """Let the path start in any language, at its prior."""
    window.switches[0] = NEVER
    store_lanes(window.behind, 0, load_lanes(model.priors, 0))


@step
def start_at_token(window: Window, token: int) -> None:
    """Make the next window continue this one's path from one of its tokens."""
    window.starts[0], window.switches[0] = window.starts[token], window.switches[token]
    store_lanes(window.behind, 0, every_lane(MAX_COST))
    window.behind[window.labels[token - 1]] = 0


@subroutine
def choose_labels(model: Model, lexicon: Lexicon, window: Window, count: int) -> None:
    """Go forward through the tokens to fill `behind`, then back along the best path to fill `labels`."""
    priors, behind = load_lanes(model.priors, 0), load_lanes(window.behind, 0)
    for token in range(count):
        if token:
            window.switches[token] = _switch_before(model, lexicon, window, token)
        arriving = lesser(behind, plus(priors, every_lane(window.switches[token])))
        costs = load_lanes(lexicon.costs, window.entries[token] * LANES)
        behind = lesser(above_lowest(plus(arriving, costs)), every_lane(MAX_COST))
        store_lanes(window.behind, (token + 1) * LANES, behind)
    label = _leader(window, count)
    for token in range(count - 1, -1, -1):
        window.labels[token] = label
        if window.behind[token * LANES + label] > window.switches[token] + model.priors[label]:
            label = _leader(window, token)


@step
def _leader(window: Window, token: int) -> int:
    label = 0
    while window.behind[token * LANES + label]:
        label += 1
    return label
