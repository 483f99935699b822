"""Sentence splitting beside sentencex, and on text made of nothing but marks.

BYTECITE_DATA=... python -m benchmarks.sentences_speed
"""

import os
from collections import defaultdict, deque
from functools import partial
from pathlib import Path

import sentencex

import bytecite
from benchmarks.sentences_accuracy import read_rows
from benchmarks.timing import best_seconds, cut, report

DOCUMENT_BYTES = 64 * 1024
BOOK_BYTES = 500_000
TURNS = 5
MARKS = [".", ". ", '"', '." ', "(", ")", "A. ) ", "[", "1. a\n"]


def advantage(ours, inputs, theirs, texts):
    """The two take turns. Each result is dropped before the next call, as in a loop over a corpus."""
    works = lambda: deque(map(theirs, texts), 0), lambda: deque(map(ours, inputs), 0)
    turns = [[best_seconds(work, runs=1) for work in works] for _ in range(TURNS)]
    their_seconds, our_seconds = map(min, zip(*turns, strict=True))
    return their_seconds / our_seconds


def compare(language, paragraphs):
    prose = "\n\n".join(paragraphs) + "\n\n"
    book = prose * (BOOK_BYTES // len(prose.encode()))
    docs = [bytecite.ingest(data) for data in cut(book.encode(), DOCUMENT_BYTES)]

    def segment(text):
        return bytecite.segment(text, language)

    jobs = {
        "doc.sentences, 64 KB": (lambda doc: doc.sentences(language), docs, [doc.text for doc in docs]),
        "segment, paragraphs": (segment, paragraphs, paragraphs),
        "segment, book": (segment, [book], [book]),
    }
    return {"language": language} | {
        name: advantage(ours, inputs, lambda text: sentencex.segment(language, text), texts)
        for name, (ours, inputs, texts) in jobs.items()
    }


def growth(mark):
    row = {"text": repr(mark)}
    for megabytes in (1, 2):
        text = mark * (megabytes * 1_000_000 // len(mark))
        row[f"ms for {megabytes} MB"] = 1000 * best_seconds(partial(bytecite.segment, text), runs=2)
    return row


def main():
    paragraphs = defaultdict(list)
    for row in read_rows(Path(os.environ["BYTECITE_DATA"], "sentences", "sentences_dev.jsonl")):
        paragraphs[row["language"]].append(row["text"])
    report("sentences_speed", [compare(*item) for item in paragraphs.items()])
    report("sentences_growth", [growth(mark) for mark in MARKS])


if __name__ == "__main__":
    main()
