"""Steps that give each new token its cost in every language."""

from typing import Any

import numpy as np

from bytecite.kernels.compiler import step, subroutine
from bytecite.kernels.language_vectors import (
    FRACTION_ONE,
    above_lowest,
    every_lane,
    lesser,
    load_lanes,
    plus,
    prefetch_lanes,
    scaled,
    store_lanes,
)
from bytecite.language.contrasts import NO_CONTRAST, OF_UNKNOWN_LANGUAGE, ROOT
from bytecite.language.lexicon import ENTRIES, SPELLED, WALKERS, Lexicon
from bytecite.language.model import FULL_WEIGHT, Model
from bytecite.language.ngrams import LONGEST_FEATURE, ROW_BITS
from bytecite.language.parameters import LANES, UND
from bytecite.language.shapes import LATIN_WORD, UNREADABLE

_ROW_MASK = (1 << ROW_BITS) - 1
_FEATURES_AHEAD = 32


@subroutine
def score_new_entries(model: Model, lexicon: Lexicon, first_entry: int, first_byte: int) -> None:
    """Fill in the costs of the entries that were added since the lexicon had these sizes."""
    _find_features(model, lexicon, first_byte, lexicon.used[SPELLED])
    for number in range(first_entry, lexicon.used[ENTRIES]):
        entry = lexicon.entries[number]
        contrast = _contrast(model, lexicon, entry.first_feature, entry.end_feature)
        as_und = 0
        if entry.kind == UNREADABLE or contrast == OF_UNKNOWN_LANGUAGE:
            costs = every_lane(model.costs.foreign_word)
        elif entry.kind >= LATIN_WORD:
            costs = _word_costs(model, lexicon, number, contrast)
            as_und = model.costs.word_as_und * entry.weight // FULL_WEIGHT
        else:
            costs = every_lane(entry.code_cost)
        store_lanes(lexicon.costs, number * LANES, costs)
        lexicon.costs[number * LANES + UND] = as_und


@step
def _find_features(model: Model, lexicon: Lexicon, start: int, end: int) -> None:
    """Walk several parts side by side, so that their waits for memory overlap.

    A row depends on the last LONGEST_FEATURE bytes alone, so a walker may start anywhere. It starts that
    far before its part. The last may read a little past `end`, and nothing uses what it finds there.
    """
    part = (end - start + WALKERS - 1) // WALKERS
    for offset in range(1 - LONGEST_FEATURE, part):
        for walker in range(WALKERS):
            position = np.uint64(start + walker * part + offset)
            transition = model.transitions[np.uint64(lexicon.rows[walker] << 8 | lexicon.spelled[position])]
            lexicon.rows[walker] = transition & _ROW_MASK
            if offset >= 0:
                lexicon.features[position] = transition >> ROW_BITS


@step
def _word_costs(model: Model, lexicon: Lexicon, number: int, contrast: int) -> Any:
    entry = lexicon.entries[number]
    sums = load_lanes(model.contrast_costs, contrast * LANES)
    for position in range(entry.first_feature, entry.end_feature):
        prefetch_lanes(model.feature_costs, lexicon.features[position + _FEATURES_AHEAD] * LANES)
        sums = plus(sums, load_lanes(model.feature_costs, lexicon.features[position] * LANES))
    is_latin = entry.kind == LATIN_WORD
    limits = load_lanes(model.latin_limits, 0) if is_latin else every_lane(model.costs.foreign_word)
    costs = lesser(scaled(above_lowest(sums), every_lane(model.scale_by_size[entry.size])), limits)
    if entry.weight < FULL_WEIGHT:
        return scaled(costs, every_lane(FRACTION_ONE * entry.weight // FULL_WEIGHT))
    return costs


@step
def _contrast(model: Model, lexicon: Lexicon, start: int, end: int) -> int:
    node = ROOT
    for position in range(start, end):
        node = model.contrast_trie[node << 8 | lexicon.spelled[position]]
        if node < ROOT:
            return int(node)
    return NO_CONTRAST
