"""From stretches to ranges: a calibrated confidence for each, `und` where the model should not answer.

Two logistic models read a stretch's measures. One gives the chance that its language is among those
that the model knows, and the other the chance that the label is then right.
"""

import functools
from typing import Any, NamedTuple

import numpy as np

from bytecite.columns.rows import Rows
from bytecite.columns.texts import Int32s, Int64s, Texts, frozen
from bytecite.kernels.compiler import kernel, step
from bytecite.language.evidence import ONE
from bytecite.language.observations import MAX_CONFIDENCE
from bytecite.language.parameters import (
    CALIBRATION,
    CONFIDENCE,
    END,
    LABEL,
    PARAMETERS,
    RANGE_FIELDS,
    START,
    UND,
)
from bytecite.language.stretches import Stretches

ODDS_STEP = 33, 32
"""Log odds are counted in steps of this ratio, whose powers are exact in integers."""
WEIGHT_ONE = 4096

_MAX_STEPS = 300
_MAX_LOG_WORDS = 5 * ONE


class _Calibration(NamedTuple):
    known: Int64s
    right: Int64s
    chances: Int64s
    least_known: int


def ranges_of(stretches: Stretches, texts: Texts) -> Rows:
    """Neighbouring stretches with one label become one range."""
    fields = np.empty((RANGE_FIELDS, stretches.firsts[-1]), np.int32)
    firsts = np.zeros(texts.size + 1, np.int64)
    _join(_calibration(), stretches, texts.offsets, fields, firsts)
    return Rows.sealed(fields, firsts)


@step
def terms_of(stretch: Any) -> tuple[Any, ...]:
    """What the weights multiply. Margin and length are capped: no range is surer than those of the fit."""
    margin, length = np.int64(stretch["margin"]), min(stretch["log_words"], _MAX_LOG_WORDS)
    return (
        ONE,
        min(margin, ONE),
        min(margin, 3 * ONE),
        min(margin, 6 * ONE),
        min(margin, 15 * ONE),
        length,
        np.int64(stretch["code_share"]),
        np.int64(stretch["writes_latin"]),
        np.int64(stretch["training_size"]),
        np.int64(stretch["regret"]),
        np.int64(stretch["feature_regret"]),
        np.int64(stretch["unfamiliar_share"]),
        np.int64(stretch["feature_size"]),
        np.int64(stretch["feature_share"]),
        # A measure of fit is surer over more words.
        stretch["regret"] * length // ONE,
        stretch["feature_regret"] * length // ONE,
        stretch["unfamiliar_share"] * length // ONE,
        stretch["feature_size"] * length // ONE,
        stretch["feature_share"] * length // ONE,
        stretch["code_share"] * length // ONE,
    )


@functools.cache
def _calibration() -> _Calibration:
    more, less = ODDS_STEP
    chances = [
        MAX_CONFIDENCE * more**up * less**down // (more**up * less**down + less**up * more**down)
        for up, down in ((max(steps, 0), max(-steps, 0)) for steps in range(-_MAX_STEPS, _MAX_STEPS + 1))
    ]
    known, right, table = (
        frozen(np.array(values, np.int64)) for values in (CALIBRATION["known"], CALIBRATION["right"], chances)
    )
    return _Calibration(known, right, table, PARAMETERS["least_known"])


@kernel
def _join(
    calibration: _Calibration, stretches: Stretches, offsets: Int64s, fields: Int32s, firsts: Int64s
) -> None:
    count = confidence_by_bytes = 0
    for document in range(len(firsts) - 1):
        last = stretches.firsts[document + 1] - 1
        for row in range(stretches.firsts[document], last + 1):
            start, size = stretches.rows[row].start, offsets[document + 1] - offsets[document]
            end = size if row == last else stretches.rows[row + 1].start
            label, confidence = _judge(calibration, stretches.rows[row])
            if start == 0 or label != fields[LABEL, count - 1]:
                fields[START, count], fields[LABEL, count] = start, label
                count, confidence_by_bytes = count + 1, 0
            confidence_by_bytes += confidence * (end - start)
            fields[END, count - 1] = end
            fields[CONFIDENCE, count - 1] = confidence_by_bytes // (end - fields[START, count - 1])
        firsts[document + 1] = count


@step
def _judge(calibration: _Calibration, stretch: Any) -> tuple[int, int]:
    if stretch.label == UND:
        return UND, 0
    terms = terms_of(stretch)
    known = _chance(calibration, calibration.known, terms)
    if known < calibration.least_known:
        return UND, 0
    return stretch.label, known * _chance(calibration, calibration.right, terms) // MAX_CONFIDENCE


@step
def _chance(calibration: _Calibration, weights: Int64s, terms: tuple[int, ...]) -> int:
    total = 0
    for term in range(len(terms)):
        total += weights[term] * terms[term]
    steps = max(-_MAX_STEPS, min(total // (ONE * WEIGHT_ONE), _MAX_STEPS))
    return int(calibration.chances[_MAX_STEPS + steps])
