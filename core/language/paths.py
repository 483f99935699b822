"""The cheapest way to label a window of tokens, when each change of language has a cost (Viterbi)."""

from typing import NamedTuple

import numpy as np

from bytecite.columns.texts import Bytes, Int32s, Int64s
from bytecite.kernels.compiler import step, subroutine
from bytecite.kernels.language_vectors import above_lowest, every_lane, lesser, load_lanes, plus, store_lanes
from bytecite.language.lexicon import Lexicon, look_up
from bytecite.language.model import Model
from bytecite.language.ngrams import MAX_COST
from bytecite.language.parameters import LANES
from bytecite.language.shapes import NEVER
from bytecite.language.tokens import IN_WORD, next_token

WINDOW_TOKENS = 1024
LOOKAHEAD_TOKENS = 64
"""A window's last tokens are read again by the next, so that no label is settled without what follows it."""


class Window(NamedTuple):
    """For each token: its position, its entry, the cost of changing language before it, and its label.

    Row `t` of `behind` is how much the best path into each label costs over the best of all, before token `t`.
    """

    starts: Int64s
    entries: Int32s
    switches: Int32s
    labels: Int32s
    behind: Bytes

    @classmethod
    def empty(cls) -> "Window":
        size = WINDOW_TOKENS + 1
        columns = np.empty((3, size), np.int32)
        return cls(
            np.empty(size, np.int64), columns[0], columns[1], columns[2], np.empty(size * LANES, np.uint8)
        )


@subroutine
def read_window(model: Model, lexicon: Lexicon, window: Window, data: Bytes, end: int) -> int:
    """Read tokens from `starts[0]`, whose `switches[0]` is set, and return how many."""
    count, position, switch = 0, window.starts[0], window.switches[0]
    while position < end and count < WINDOW_TOKENS:
        size, following, line_ends = next_token(model, data, position, end)
        number = look_up(model, lexicon, data, position, size)
        entry = lexicon.entries[number]
        window.starts[count], window.entries[count] = position, number
        window.switches[count] = max(switch, entry.switch_before)
        switch = _switch_across(model, entry.switch_after, line_ends)
        count, position = count + 1, following
    window.starts[count] = position
    return count


@step
def _switch_across(model: Model, after_token: int, line_ends: int) -> int:
    at_line = model.costs.switch_at_block if line_ends > 1 else model.costs.switch_at_clause
    switch = min(after_token, at_line if line_ends else NEVER)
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
    priors, behind = load_lanes(model.priors, 0), load_lanes(window.behind, 0)
    for token in range(count):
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
