"""Measures of a detector. Each takes samples, and for each its ranges as (start, end, label, confidence)."""

from collections import Counter

import numpy as np

import bytecite

BINS = 10
CONFIDENT = 0.8


def ours(texts):
    """The ranges that bytecite finds."""
    found = bytecite.detect_languages(bytecite.ingest_many([text.encode() for text in texts]))
    return [
        [(*one.normalized, str(one.label), one.confidence_basis_points / 10_000) for one in row]
        for row in found
    ]


def main_label(ranges):
    """The label with the most bytes, and the confidence of its longest range."""
    sizes = Counter()
    for start, end, label, _ in ranges:
        sizes[label] += end - start
    label = max(sizes, key=sizes.get, default="und")
    own = [(end - start, confidence) for start, end, other, confidence in ranges if other == label]
    return label, max(own, default=(0, 0))[1]


def error_rate(samples, found):
    """An abstention on a known language is an error."""
    return np.mean(
        [main_label(ranges)[0] != sample.label for sample, ranges in zip(samples, found, strict=True)]
    )


def mislabelled_letters(samples, found):
    """The share of letters' bytes."""
    wrong = total = 0
    for sample, ranges in zip(samples, found, strict=True):
        offset = 0
        for text, truth in sample.pieces:
            own = [(start, end) for start, end, label, _ in ranges if label == truth]
            for letter in text:
                size = len(letter.encode())
                if letter.isalpha():
                    total += size
                    wrong += size * (not any(start <= offset < end for start, end in own))
                offset += size
    return wrong / total


def split_share(samples, found):
    return np.mean([len({label for _, _, label, _ in ranges} - {"und"}) > 1 for ranges in found])


def confident_share(samples, found):
    """The share that gets a wrong language with high confidence."""
    answers = zip(samples, map(main_label, found), strict=True)
    return np.mean(
        [
            label not in ("und", sample.label) and confidence >= CONFIDENT
            for sample, (label, confidence) in answers
        ]
    )


def reliability(samples, found):
    """By bin of confidence: how many texts got a language, their mean confidence, and the share right."""
    answers = [
        (confidence, label == sample.label)
        for sample, (label, confidence) in zip(samples, map(main_label, found), strict=True)
        if label != "und"
    ]
    stated, right = np.array(answers).T
    bins = np.minimum(stated * BINS, BINS - 1).astype(int)
    counts = np.bincount(bins, minlength=BINS)
    return counts, *(np.bincount(bins, values, BINS) / np.maximum(counts, 1) for values in (stated, right))


def calibration_error(samples, found):
    counts, stated, right = reliability(samples, found)
    return np.average(abs(stated - right), weights=counts)
