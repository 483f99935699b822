"""Steps that sum up a stretch of one language: its label, and the measures that its confidence rests on."""

import math
from typing import Any

import numpy as np

from bytecite.columns.texts import Bytes, Int64s
from bytecite.kernels.compiler import step, subroutine
from bytecite.kernels.language_vectors import add_to_totals, every_lane, load_lanes, plus
from bytecite.kernels.simd import highest_bit
from bytecite.language.lexicon import Lexicon
from bytecite.language.model import FULL_WEIGHT, Model
from bytecite.language.ngrams import COST_STEPS_PER_NAT, NO_FEATURE, UNFAMILIAR
from bytecite.language.parameters import LABEL_COUNT, LANES, UND
from bytecite.language.paths import Window
from bytecite.language.shapes import LATIN_WORD

_WEIGHT, _CODE_COST = range(LANES, LANES + 2)
_WORDS, _REGRET, _BYTES, _FEATURES, _FEATURE_BYTES, _FEATURE_COST, _UNFAMILIAR = range(LANES + 2, LANES + 9)
TALLY_SIZE = LANES + 9
"""A tally is each label's total cost, two more totals, and weighted sums over a sample of the words."""

ONE = 256
STRETCH = np.dtype(
    [
        (name, np.int32)
        for name in (
            "start",
            "label",
            # The rest are in units of 1 / ONE.
            "margin",  # the lead over the next language in nats, divided by the root of the number of words
            "code_share",
            "writes_latin",
            "training_size",
            # The rest are of an even sample of the stretch's words.
            "log_words",
            "regret",  # nats that a word costs over its own best language
            "feature_regret",  # the same for a feature
            "unfamiliar_share",  # of features
            "feature_share",  # of bytes, that end a feature
            "feature_size",
        )
    ]
)

_COST_PER_NAT = 4
_TOKENS_WITHOUT_OVERFLOW = 256
_SAMPLE_BYTES = 400
# Names and borrowed words look strange in any language, so they say little of whether the model knows it.
_STRANGER_WEIGHT = 2


@subroutine
def add_tokens(model: Model, lexicon: Lexicon, window: Window, first: int, end: int, tally: Int64s) -> None:
    """Count some tokens of one label."""
    weight = code_cost = 0
    for group in range(first, end, _TOKENS_WITHOUT_OVERFLOW):
        sums = every_lane(0)
        for token in range(group, min(group + _TOKENS_WITHOUT_OVERFLOW, end)):
            number = window.entries[token]
            sums = plus(sums, load_lanes(lexicon.costs, number * LANES))
            weight += lexicon.entries[number].weight
            code_cost += lexicon.entries[number].code_cost
        add_to_totals(tally, sums)
    tally[_WEIGHT] += weight
    tally[_CODE_COST] += code_cost
    if window.labels[first] != UND:
        stride = 1 + (window.starts[end] - window.starts[first]) // _SAMPLE_BYTES
        for token in range(first, end, stride):
            _sample(model, lexicon, window.entries[token], window.labels[first], tally)


@step
def _sample(model: Model, lexicon: Lexicon, number: int, label: int, tally: Int64s) -> None:
    entry = lexicon.entries[number]
    if entry.weight == 0:
        return
    found = sizes = costs = unfamiliar = 0
    for position in range(entry.first_feature, entry.end_feature):
        feature = lexicon.features[position]
        cost = model.feature_costs[feature * LANES + label]
        found += feature != NO_FEATURE
        sizes += model.feature_sizes[feature]
        costs += cost
        unfamiliar += cost & UNFAMILIAR
    is_borrowed = entry.kind == LATIN_WORD and not model.writes_latin[label]
    weight = _STRANGER_WEIGHT if is_borrowed or entry.weight < FULL_WEIGHT else FULL_WEIGHT
    tally[_WORDS] += weight
    tally[_REGRET] += weight * lexicon.costs[number * LANES + label]
    tally[_BYTES] += weight * (entry.end_feature - entry.first_feature)
    tally[_FEATURES] += weight * found
    tally[_FEATURE_BYTES] += weight * sizes
    tally[_FEATURE_COST] += weight * costs
    tally[_UNFAMILIAR] += weight * unfamiliar


@subroutine
def conclude(model: Model, is_outsider: Bytes, tally: Int64s, label: int, stretch: Any) -> None:
    """Fill in a stretch, but for its start, and clear the tally. The measures of `und` are left unset."""
    stretch.label = UND
    if label != UND and tally[_FEATURES]:
        label, lead = _best_language(model, is_outsider, tally)
        # IEEE 754 fixes every bit of a square root, so this is the same on any CPU.
        root = int(math.sqrt(tally[_WEIGHT] * ONE * ONE // FULL_WEIGHT))
        stretch.label = UND if is_outsider[label] else label
        stretch.margin = lead * ONE * ONE // (_COST_PER_NAT * root)
        stretch.code_share = tally[_CODE_COST] * ONE // (tally[_CODE_COST] + 2 * tally[_WEIGHT])
        stretch.writes_latin = model.writes_latin[label] * ONE
        stretch.training_size = model.training_sizes[label] * ONE // COST_STEPS_PER_NAT
        stretch.log_words = _binary_log(tally[_WORDS] + FULL_WEIGHT) - _binary_log(FULL_WEIGHT)
        stretch.regret = tally[_REGRET] * ONE // (_COST_PER_NAT * tally[_WORDS])
        stretch.feature_regret = tally[_FEATURE_COST] * ONE // (COST_STEPS_PER_NAT * tally[_FEATURES])
        stretch.unfamiliar_share = tally[_UNFAMILIAR] * ONE // tally[_FEATURES]
        stretch.feature_share = tally[_FEATURES] * ONE // tally[_BYTES]
        stretch.feature_size = tally[_FEATURE_BYTES] * ONE // tally[_FEATURES]
    for field in range(TALLY_SIZE):
        tally[field] = 0


@step
def _best_language(model: Model, is_outsider: Bytes, tally: Int64s) -> tuple[int, int]:
    """Return the cheapest language and its lead. An outsider wins only where no candidate is close."""
    handicap = model.costs.outsider + model.costs.outsider_word * tally[_WEIGHT] // FULL_WEIGHT
    best, lowest, second = UND, np.iinfo(np.int64).max, np.iinfo(np.int64).max
    for label in range(UND + 1, LABEL_COUNT):
        cost = tally[label] + model.priors[label] + handicap * is_outsider[label]
        if cost < lowest:
            best, lowest, second = label, cost, lowest
        elif cost < second:
            second = cost
    return best, second - lowest


@step
def _binary_log(value: int) -> int:
    """Exact at powers of two, and straight between them."""
    power = int(highest_bit(value))
    return (power - 1) * ONE + (value * ONE >> power)
