"""Sentence accuracy beside sentencex: boundary F1, plain and hard-wrapped, and the Golden Rules.

BYTECITE_DATA=... python -m benchmarks.sentences_accuracy
"""

import json
import os
from collections import Counter, defaultdict
from pathlib import Path

import bytecite
from benchmarks.timing import report

WRAP_COLUMNS = 72


def read_rows(path):
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


def our_sentences(text, language):
    return [span.sent for span in bytecite.segment(text, language)]


def sentencex_sentences(text, language):
    import sentencex

    return [sentence.strip() for sentence in sentencex.segment(language, text) if sentence.strip()]


def gold_sentences(row):
    return [row["text"].encode()[start:end].decode() for start, end in row["sentences"]]


def hard_wrapped(text):
    """Turn the last space that fits on each line into a line break."""
    lines = []
    for word in text.split(" "):
        if lines and len(lines[-1]) + 1 + len(word) <= WRAP_COLUMNS:
            lines[-1] += " " + word
        else:
            lines.append(word)
    return "\n".join(lines)


def boundaries(sentences):
    """Each boundary as a count of the characters before it, white space aside. The text's end is free."""
    found, seen = set(), 0
    for sentence in sentences[:-1]:
        seen += len("".join(sentence.split()))
        found.add(seen)
    return found


def boundary_f1(rows, split, reshape=str):
    """F1 in percent for each language, and pooled."""
    counts = defaultdict(Counter)
    for row in rows:
        gold, found = (
            boundaries(gold_sentences(row)),
            boundaries(split(reshape(row["text"]), row["language"])),
        )
        for key in ("pooled", row["language"]):
            counts[key].update(agreed=len(gold & found), claimed=len(gold) + len(found))
    return {key: 200 * count["agreed"] / count["claimed"] for key, count in counts.items()}


def golden_rules_passed(rules, split):
    passed = Counter(
        "English" if rule["language"] == "en" else "others"
        for rule in rules
        if split(rule["text"], rule["language"]) == rule["expected"]
    )
    return {group: passed[group] for group in ("English", "others")}


def main():
    folder = Path(os.environ["BYTECITE_DATA"], "sentences")
    rows, rules = read_rows(folder / "sentences_dev.jsonl"), read_rows(folder / "golden_rules.jsonl")
    splitters = {"bytecite": our_sentences, "sentencex": sentencex_sentences}
    scores = [
        {"splitter": name, "text": shape} | boundary_f1(rows, split, reshape)
        for shape, reshape in {"plain": str, "hard-wrapped": hard_wrapped}.items()
        for name, split in splitters.items()
    ]
    report("sentence boundary F1", scores)
    passed = [{"splitter": name} | golden_rules_passed(rules, split) for name, split in splitters.items()]
    report("Golden Rules passed", passed)


if __name__ == "__main__":
    main()
