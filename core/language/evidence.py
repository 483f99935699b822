"""Steps that sum up a stretch of one language: its label, and the measures that its confidence rests on."""

import math

import numpy as np

from bytecite.columns.texts import Bytes, Int32s, Int64s
from bytecite.kernels.compiler import step, subroutine
from bytecite.kernels.language_vectors import add_to_totals, every_lane, load_lanes, plus
from bytecite.kernels.simd import highest_bit
from bytecite.language.lexicon import Lexicon
from bytecite.language.model import FULL_WEIGHT, Model
from bytecite.language.ngrams import NO_FEATURE, UNFAMILIAR
from bytecite.language.parameters import LABEL_COUNT, LANES, UND
from bytecite.language.paths import Window

WEIGHT, CODE_COST, SAMPLED_BYTES, SAMPLED_FEATURES, SAMPLED_UNFAMILIAR, TALLY_SIZE = range(LANES, LANES + 6)
"""A tally is each label's total cost, then these counts."""

(
    STRETCH_START,
    STRETCH_LABEL,
    LOG_WORDS,
    MARGIN,
    REGRET,
    UNFAMILIAR_SHARE,
    FEATURE_SHARE,
    CODE_SHARE,
    FIELDS,
) = range(9)
"""The fields of a stretch. From LOG_WORDS on, they are in units of 1 / ONE.

MARGIN is the lead over the next language in nats, divided by the root of the words. REGRET is how many nats
a word costs over its own best language. The shares are of features that the language hardly has, of
bytes that end a feature, and of the text that is code.
"""
ONE = 256

_COST_PER_NAT = 4
_TOKENS_WITHOUT_OVERFLOW = 256
_SAMPLE_BYTES = 200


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
    tally[WEIGHT] += weight
    tally[CODE_COST] += code_cost
    for token in range(first, end):
        if tally[SAMPLED_BYTES] >= _SAMPLE_BYTES * FULL_WEIGHT or window.labels[first] == UND:
            break
        _sample_features(model, lexicon, window.entries[token], window.labels[first], tally)


@step
def _sample_features(model: Model, lexicon: Lexicon, number: int, label: int, tally: Int64s) -> None:
    entry = lexicon.entries[number]
    found = unfamiliar = 0
    for position in range(entry.first_feature, entry.end_feature):
        feature = lexicon.features[position]
        found += feature != NO_FEATURE
        unfamiliar += model.feature_costs[feature * LANES + label] & UNFAMILIAR
    # Names are unfamiliar in any language, so their weight counts twice.
    weight = entry.weight * entry.weight // FULL_WEIGHT
    tally[SAMPLED_BYTES] += weight * (entry.end_feature - entry.first_feature)
    tally[SAMPLED_FEATURES] += weight * found
    tally[SAMPLED_UNFAMILIAR] += weight * unfamiliar


@subroutine
def conclude(model: Model, is_outsider: Bytes, tally: Int64s, label: int, stretch: Int32s) -> None:
    """Fill in all of a stretch but its start, and clear the tally."""
    for field in range(STRETCH_LABEL, FIELDS):
        stretch[field] = 0
    if label != UND and tally[SAMPLED_FEATURES]:
        label, lead = _best_language(model, is_outsider, tally)
        weight, code_cost = tally[WEIGHT], tally[CODE_COST]
        regret = tally[label] - code_cost
        # IEEE 754 fixes every bit of a square root, so this is the same on any CPU.
        root = int(math.sqrt(weight * ONE * ONE // FULL_WEIGHT))
        stretch[STRETCH_LABEL] = UND if is_outsider[label] else label
        stretch[LOG_WORDS] = _binary_log(weight) - _binary_log(FULL_WEIGHT)
        stretch[MARGIN] = lead * ONE * ONE // (_COST_PER_NAT * root)
        stretch[REGRET] = regret * ONE * FULL_WEIGHT // (_COST_PER_NAT * weight)
        stretch[UNFAMILIAR_SHARE] = tally[SAMPLED_UNFAMILIAR] * ONE // tally[SAMPLED_FEATURES]
        stretch[FEATURE_SHARE] = tally[SAMPLED_FEATURES] * ONE // tally[SAMPLED_BYTES]
        stretch[CODE_SHARE] = code_cost * ONE // (code_cost + 2 * weight)
    for field in range(TALLY_SIZE):
        tally[field] = 0


@step
def _best_language(model: Model, is_outsider: Bytes, tally: Int64s) -> tuple[int, int]:
    """Return the cheapest language and its lead. An outsider wins only where no candidate is close."""
    handicap = model.costs.outsider + model.costs.outsider_word * tally[WEIGHT] // FULL_WEIGHT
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
    power = highest_bit(value)
    return (power - 1) * ONE + (value * ONE >> power)
