"""Time language detection on one core, beside CLD2 with ranges, on documents of 4 KB."""

import json
import os
from collections import defaultdict
from itertools import islice
from pathlib import Path

import pycld2

import bytecite
from benchmarks.language_peers import for_cld2
from benchmarks.language_slices import PARTS, news
from benchmarks.timing import WORK, best_seconds, cut, report, text_classes

DOCUMENT_BYTES = 4096
RECORDS = 1200


def inputs():
    by_language = defaultdict(list)
    for part in PARTS:
        for label, lines in news(part, Path(os.environ["BYTECITE_DATA"])):
            by_language[label] += lines
    texts = [" ".join(lines).encode() for lines in by_language.values()]
    yield f"news in {len(texts)} languages", [piece for text in texts for piece in cut(text, DOCUMENT_BYTES)]
    classes = text_classes()
    for name in ("ascii_lf", "latin", "cyrillic_cjk", "marks"):
        yield name, cut(classes[name], DOCUMENT_BYTES)
    with (WORK / "jsonl" / "00.jsonl").open("rb") as file:
        yield "JSONL records", [json.loads(line)["text"].encode() for line in islice(file, RECORDS)]


def measure(name, sources):
    documents = [item for item in bytecite.ingest_many(sources) if isinstance(item, bytecite.TextDocument)]
    cleaned = [for_cld2(document.text).encode() for document in documents]
    megabytes = sum(map(len, cleaned)) / 1e6
    ours = best_seconds(lambda: bytecite.detect_languages(documents))
    theirs = best_seconds(
        lambda: [pycld2.detect(text, isPlainText=True, returnVectors=True) for text in cleaned], 3
    )
    return {
        "input": name,
        "bytecite MB/s": megabytes / ours,
        "CLD2 MB/s": megabytes / theirs,
        "ratio": theirs / ours,
    }


if __name__ == "__main__":
    report("language_speed", [measure(name, sources) for name, sources in inputs()])
