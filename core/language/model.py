"""Every table that the detector's kernels read."""

import functools
import math
import threading
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bytecite.columns.texts import Bytes, Int64s, frozen
from bytecite.kernels.language_vectors import FRACTION_ONE
from bytecite.language.contrasts import contrast_tables
from bytecite.language.ngrams import MAX_COST, ngram_tables
from bytecite.language.parameters import COSTS, LABEL_COUNT, LABELS, LANES, PRIORS, UND, Costs
from bytecite.language.traits import trait_tables

MAX_TOKEN_BYTES = 32
FULL_WEIGHT = 16

_LOADING = threading.Lock()
_TYPICAL_WORD_BYTES = 6
# From the features' sixteenths of a nat to quarters.
_TYPICAL_SCALE = FRACTION_ONE // 4


class Model(NamedTuple):
    """See ngrams.py, contrasts.py and traits.py for the tables that are derived there."""

    transitions: NDArray[np.uint32]
    feature_costs: Bytes
    feature_sizes: Bytes
    training_sizes: Bytes
    writes_latin: NDArray[np.bool_]
    contrast_trie: NDArray[np.uint16]
    contrast_costs: Bytes
    traits: NDArray[np.uint16]
    lower_case: NDArray[np.uint32]
    scale_by_size: Int64s
    latin_limits: Bytes
    priors: Bytes
    costs: Costs


def load_model() -> Model:
    """Map the tables from the cache. On a machine's first run, one thread derives them while others wait."""
    with _LOADING:
        return _model(COSTS)


@functools.cache
def _model(costs: Costs) -> Model:
    ngrams, contrasts, scalars = ngram_tables(), contrast_tables(), trait_tables()
    # The n-grams of one word overlap, so its evidence grows more slowly than its length.
    scales = [
        math.isqrt(_TYPICAL_SCALE**2 * _TYPICAL_WORD_BYTES // (size + 1))
        for size in range(MAX_TOKEN_BYTES + 1)
    ]
    limits = np.where(ngrams["writes_latin"], costs.foreign_word, costs.borrowed_latin_word)
    limits[UND] = limits[LABEL_COUNT:] = costs.foreign_word
    priors = [PRIORS[label] for label in LABELS] + [MAX_COST] * (LANES - LABEL_COUNT)
    return Model(
        ngrams["transitions"],
        ngrams["feature_costs"],
        ngrams["feature_sizes"],
        ngrams["training_sizes"],
        ngrams["writes_latin"],
        contrasts["contrast_trie"],
        frozen((contrasts["is_against"] * costs.contrast).astype(np.uint8)),
        scalars["traits"],
        scalars["lower_case"],
        frozen(np.array(scales, np.int64)),
        frozen(limits.astype(np.uint8)),
        frozen(np.array(priors, np.uint8)),
        costs,
    )
