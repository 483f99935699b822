"""py3langid's byte n-gram model as integer tables for scoring one word at a time.

Its automaton finds the longest known n-gram, a feature, that ends at each byte. Every step below is
exact, so all machines derive the same tables.
"""

import hashlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bytecite.columns.texts import Bytes
from bytecite.kernels.table_cache import Tables, cached_tables
from bytecite.language.parameters import LABELS, LANES, MODEL_SHA256, PARAMETERS, UND

SPACE = 0x20
RESTART = 0xFF
"""No UTF-8 holds this byte, so it returns the automaton to its start."""
LONGEST_FEATURE = 6
ROW_BITS = 15
"""A transition is its feature, then this many bits of the row of transitions that follows it."""
NO_FEATURE = 0
UNFAMILIAR = 1
"""The bit of a feature's cost that says that training hardly saw it in the language."""
MAX_COST = 255
COST_STEPS_PER_NAT = 16

_EXACT_STEPS_PER_NAT = 1024
# Over ln 3 and under ln 4: with the model's add-one smoothing, a feature was seen at least three times.
_FAMILIAR_STEPS = 5 * _EXACT_STEPS_PER_NAT // 4


def ngram_tables() -> Tables:
    """`transitions` by row and byte, `feature_sizes`, `feature_costs` by feature and lane, and two by lane.

    `writes_latin` says so of each language. `training_sizes` is the log of how much text it was trained on.
    """
    return cached_tables(_derive, [MODEL_SHA256, repr((LABELS, LANES, PARAMETERS["renamed"]))])


def _derive() -> Tables:
    from py3langid.langid import MODEL_DIR, MODEL_FILE
    from py3langid.modelio import load_model

    if hashlib.sha256((MODEL_DIR / MODEL_FILE).read_bytes()).hexdigest() != MODEL_SHA256:
        raise RuntimeError(
            "py3langid's model is not the pinned one. Reinstall bytecite with its dependencies."
        )
    log_odds, _, classes, moves, row_of_state, feature_of_state = load_model(MODEL_DIR / MODEL_FILE)
    row_of_state, feature_of_state = np.array(row_of_state, np.int32), np.array(feature_of_state, np.int32)
    moves = np.asarray(moves).reshape(-1, 256)

    rows, depths, next_rows = _rows_within_words(moves, row_of_state)
    found = feature_of_state[moves[rows]] + 1
    is_used = np.zeros(len(log_odds) + 1, np.bool_)
    is_used[found] = True
    features = (np.cumsum(is_used, dtype=np.uint32) - 1)[found]
    transitions = features << ROW_BITS | next_rows
    lanes = [LABELS.index(PARAMETERS["renamed"].get(name, name)) for name in classes]
    costs = _costs(log_odds[is_used[1:]], lanes)
    sizes = np.zeros(len(costs), np.uint8)
    for depth in reversed(range(LONGEST_FEATURE)):
        sizes[features[depths == depth]] = depth + 1
    sizes[NO_FEATURE] = 0
    # With add-one smoothing, the chance of an unseen feature is one over the number of features seen.
    training_sizes = np.zeros(LANES, np.uint8)
    np.maximum.at(training_sizes, lanes, (-log_odds.min(axis=0) * COST_STEPS_PER_NAT).astype(np.uint8))
    return {
        "transitions": transitions.ravel(),
        "feature_costs": costs.ravel(),
        "feature_sizes": sizes,
        "training_sizes": training_sizes,
        "writes_latin": _writes_latin(costs, features),
    }


def _rows_within_words(moves: NDArray[Any], row_of_state: NDArray[Any]) -> tuple[NDArray[Any], ...]:
    """Keep the rows that are reached when each space forgets the word before it.

    Return them, the fewest bytes that reach each, and the kept row that follows each on each byte.
    """
    start = row_of_state[0]
    next_rows = row_of_state[moves]
    next_rows[:, :SPACE] = next_rows[:, RESTART:] = start
    next_rows[:, SPACE] = next_rows[start, SPACE]
    is_kept, depths = np.arange(len(moves)) == start, np.zeros(len(moves), np.uint8)
    for _ in range(LONGEST_FEATURE):
        depths += ~is_kept
        is_kept[next_rows[is_kept]] = True
    renumbered = np.cumsum(is_kept, dtype=np.uint32) - 1
    return np.flatnonzero(is_kept), depths[is_kept], renumbered[next_rows[is_kept]]


def _costs(log_odds: NDArray[np.float16], lanes: list[int]) -> Bytes:
    """How much less likely each feature is in each language than in the likeliest."""
    costs = np.full((len(log_odds) + 1, LANES), MAX_COST, np.uint8)
    costs[NO_FEATURE] = 0
    best = (log_odds.max(axis=1) * _EXACT_STEPS_PER_NAT).astype(np.int32)
    step = _EXACT_STEPS_PER_NAT // COST_STEPS_PER_NAT
    for column, lane in zip(log_odds.T, lanes, strict=True):
        if lane != UND:
            own = (column.astype(np.float32) * _EXACT_STEPS_PER_NAT).astype(np.int32)
            unfamiliar = own - own.min() < _FAMILIAR_STEPS
            # The nearest cost whose lowest bit is the flag.
            cost = (best - own + step * ~unfamiliar) // (2 * step) * 2 + unfamiliar
            # A language with a class for each of two scripts takes the better.
            costs[1:, lane] = np.minimum(costs[1:, lane], cost)
    return costs


def _writes_latin(costs: Bytes, features: NDArray[np.uint32]) -> NDArray[np.bool_]:
    """A language writes Latin when a quarter of the features typical of it end in an ASCII letter."""
    is_latin = np.zeros(len(costs), np.bool_)
    is_latin[features[:, ord("a") : ord("z") + 1]] = True
    is_typical = (costs < COST_STEPS_PER_NAT) & (costs & UNFAMILIAR == 0)
    is_typical[NO_FEATURE] = False
    return np.asarray(4 * is_typical[is_latin].sum(axis=0) >= is_typical.sum(axis=0))
