"""Fit the detector's confidence, and write core/language/calibration.json.

It reads the calibration part of the slices, on which nothing else is chosen.
"""

import json
import math

import numpy as np

from benchmarks.language_slices import CALIBRATION, KNOWN, messages, slices
from bytecite.columns.texts import Texts, frozen
from bytecite.language.confidence import ODDS_STEP, WEIGHT_ONE, terms_of
from bytecite.language.evidence import ONE
from bytecite.language.model import load_model
from bytecite.language.parameters import CALIBRATION_FILE, LABELS, UND
from bytecite.language.stretches import find_stretches

RIDGE = 0.05
NEWTON_STEPS = 25


def labelled_stretches(samples):
    """Yield the terms, the label and the true label of each stretch that has a language."""
    texts = Texts.of([sample.text.encode() for sample in samples])
    rows, firsts = find_stretches(load_model(), frozen(np.zeros(len(LABELS), np.uint8)), texts)
    for sample, size, first, last in zip(samples, texts.sizes, firsts, firsts[1:], strict=False):
        ends = [*rows["start"][first + 1 : last], size]
        for stretch, end in zip(rows[first:last], ends, strict=False):
            if stretch["label"] != UND:
                truth = sample.label_at((stretch["start"] + end) // 2)
                yield terms_of(stretch), LABELS[stretch["label"]], truth


def logistic_weights(terms, outcomes):
    """Fit by Newton's method, and scale to the detector's integers."""
    inputs, weights = terms / ONE, np.zeros(terms.shape[1])
    for _ in range(NEWTON_STEPS):
        chances = (1 + np.tanh(inputs @ weights / 2)) / 2
        curvature = inputs.T * (chances * (1 - chances)) @ inputs + RIDGE * np.eye(len(weights))
        weights += np.linalg.solve(curvature, inputs.T @ (outcomes - chances) - RIDGE * weights)
    return np.rint(weights * WEIGHT_ONE / math.log(ODDS_STEP[0] / ODDS_STEP[1])).astype(int).tolist()


def main():
    samples = [sample for group in slices(CALIBRATION).values() for sample in group] + messages(CALIBRATION)
    terms, labels, truths = map(np.array, zip(*labelled_stretches(samples), strict=True))
    is_known = np.isin(truths, list(KNOWN))
    weights = {
        "known": logistic_weights(terms, is_known),
        "right": logistic_weights(terms[is_known], (labels == truths)[is_known]),
    }
    CALIBRATION_FILE.write_text(json.dumps(weights) + "\n")
    print(f"Fitted on {len(terms):,} stretches: {weights}")


if __name__ == "__main__":
    main()
