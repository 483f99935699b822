"""Limits on the detector's mistakes, on text that chose and calibrated nothing."""

import pytest

from benchmarks import language_measures as measures
from benchmarks.language_slices import JUDGING, slices
from bytecite.language.parameters import CONTRASTS


@pytest.fixture(scope="module")
def judged(data_folder):
    return slices(JUDGING, data_folder)


@pytest.mark.parametrize(
    ("measure", "name", "limit"),
    [
        (measures.error_rate, "paragraphs", 0.016),
        (measures.error_rate, "sentences", 0.023),
        (measures.error_rate, "30 characters", 0.08),
        (measures.mislabelled_letters, "change at a block", 0.012),
        (measures.mislabelled_letters, "change at a sentence", 0.02),
        (measures.mislabelled_letters, "change mid-sentence", 0.03),
        (measures.split_share, "paragraphs", 0.005),
        (measures.calibration_error, "sentences", 0.02),
        (measures.calibration_error, "30 characters", 0.02),
        (measures.confident_share, "unknown sentences", 0.15),
        (measures.confident_share, "source code", 0.08),
    ],
)
def test_the_detector_stays_within_its_limit(judged, measure, name, limit):
    samples = judged[name]
    assert measure(samples, measures.ours([sample.text for sample in samples])) <= limit


def test_no_word_is_in_two_contrasts():
    words = [word for contrast in CONTRASTS for word in contrast["words"].split()]
    assert len(words) == len(set(words))
