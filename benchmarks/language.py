"""Judge the language detector beside CLD2 and py3langid, on text that chose and calibrated nothing.

usage: python -m benchmarks.language [--catalogs FOLDER] [--plot docs/images/language-reliability.svg]
"""

import argparse
from collections import Counter
from pathlib import Path

from benchmarks.language_measures import (
    calibration_error,
    confident_share,
    error_rate,
    mislabelled_letters,
    ours,
    reliability,
    split_share,
)
from benchmarks.language_peers import cld2, cld2_whole, langid
from benchmarks.language_slices import JUDGING, SYSTEM_CATALOGS, UNKNOWN_RELATIVES, messages, slices
from benchmarks.timing import report

WHOLE_TEXT = {"bytecite": ours, "CLD2": cld2_whole, "py3langid": langid}
RANGES = {"bytecite": ours, "CLD2": cld2, "py3langid": langid}
CALIBRATED_SLICES = ("sentences", "30 characters", "messages")
MEASURES = (
    (
        "errors",
        error_rate,
        WHOLE_TEXT,
        ("paragraphs", *CALIBRATED_SLICES, "OCR noise", "documentation", "prose with code"),
    ),
    (
        "letters mislabelled",
        mislabelled_letters,
        RANGES,
        ("change at a block", "change at a sentence", "change mid-sentence"),
    ),
    ("given two languages", split_share, RANGES, ("paragraphs",)),
    ("calibration error", calibration_error, WHOLE_TEXT, ("paragraphs", *CALIBRATED_SLICES, "OCR noise")),
    (
        "mislabelled at 80% or more",
        confident_share,
        WHOLE_TEXT,
        ("unknown sentences", "unknown close relatives", "source code", "noise"),
    ),
    ("not und", error_rate, WHOLE_TEXT, ("source code", "noise")),
)
LEAST_BIN = 20


def shared_with_cld2(samples):
    """The languages that CLD2 names in at least a tenth of their texts."""
    right = Counter()
    for sample, ((_, _, label, _),) in zip(samples, cld2_whole(s.text for s in samples), strict=True):
        right[sample.label] += 9 if label == sample.label else -1
    return {label for label, balance in right.items() if balance >= 0}


def judged_slices(catalogs):
    groups = slices(JUDGING) | {"messages": messages(JUDGING, catalogs)}
    groups["unknown close relatives"] = messages(JUDGING, labels=UNKNOWN_RELATIVES)
    known = {sample.label for sample in groups["sentences"] + groups["messages"]}
    left_out = known - shared_with_cld2(groups["sentences"] + groups["messages"])
    print(f"{len(known - left_out)} languages. Left out, as CLD2 does not know them:", *sorted(left_out))
    return {
        name: [sample for sample in samples if left_out.isdisjoint(label for _, label in sample.pieces)]
        for name, samples in groups.items()
    }


def plot(groups, path):
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(figsize=(5.5, 5), layout="constrained")
    axes.plot((0, 100), (0, 100), color="0.7", linewidth=1, label="perfect calibration")
    for name in CALIBRATED_SLICES:
        counts, stated, right = reliability(groups[name], ours([sample.text for sample in groups[name]]))
        shown = counts >= LEAST_BIN
        axes.plot(100 * stated[shown], 100 * right[shown], marker="o", label=name)
    axes.set(xlabel="stated confidence (%)", ylabel="labels that are right (%)", xlim=(0, 102), ylim=(0, 102))
    axes.set_title(f"Reliability, in bins of at least {LEAST_BIN} texts")
    axes.legend(loc="lower right")
    figure.savefig(path, metadata={"Date": None})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plot", help="where to save the reliability plot")
    parser.add_argument("--catalogs", type=Path, default=SYSTEM_CATALOGS, help="a folder of gettext catalogs")
    arguments, rows = parser.parse_args(), []
    groups = judged_slices(arguments.catalogs)
    for title, measure, detectors, names in MEASURES:
        for name in names:
            samples, texts = groups[name], [sample.text for sample in groups[name]]
            shares = {
                peer: f"{measure(samples, list(detect(texts))):.1%}" for peer, detect in detectors.items()
            }
            rows.append({"measure": title, "slice": name, "texts": len(texts), **shares})
    report("language", rows)
    if arguments.plot:
        plot(groups, arguments.plot)


if __name__ == "__main__":
    main()
