"""Searching a corpus and resolving many citations, against reading its tables once.

usage: python -m benchmarks.citations_corpus [JSONL...]
"""

import random
import sys

import pyarrow.parquet as pq

from benchmarks.processes import cost_of, scratch
from benchmarks.timing import BYTECITE, WORK, best_seconds, report
from bytecite import Citation, NormalizedSpan
from bytecite.store import Corpus

FILES, CITATIONS, QUOTES, SPAN_SCALARS = 3, 10_000, 5, 80


def random_passages(corpus, count):
    """Citations without quotes, and their texts."""
    rng, documents = random.Random(0), corpus.table("documents", ["source_sha256", "recipe_id", "text"])
    for row in rng.choices(range(len(documents)), k=count):
        digest, recipe_id, text = (column[row].as_py() for column in documents.columns)
        first = rng.randrange(len(text))
        start, words = len(text[:first].encode()), text[first : first + SPAN_SCALARS]
        yield Citation(digest, recipe_id, NormalizedSpan(start, start + len(words.encode()))), words


def compared(job, seconds, folder, **tables):
    """`Corpus.table` reads with one thread, and pyarrow with all."""
    corpus = Corpus.open(folder)
    ours = best_seconds(lambda: [corpus.table(*item) for item in tables.items()], runs=3)
    arrows = best_seconds(
        lambda: [pq.read_table(folder / name, columns=kept) for name, kept in tables.items()], runs=3
    )
    return {
        "job": job,
        "s": seconds,
        "against": " and ".join(tables),
        "cost / Corpus.table": seconds / ours,
        "cost / pyarrow's read_table": seconds / arrows,
    }


def measure(folder):
    corpus = Corpus.open(folder)
    citations, texts = zip(*random_passages(corpus, CITATIONS), strict=True)
    assert tuple(passage.text for passage in corpus.resolve(citations)) == texts
    seconds = best_seconds(lambda: corpus.resolve(citations), runs=3)
    yield compared(f"resolve {CITATIONS:,}", seconds, folder, documents=None, maps=None)
    quotes = [" ".join(text.split()) for text in texts if len(text.split()) > 5][:QUOTES]
    for match in ("retyped", "loose"):
        seconds = best_seconds(
            lambda kind=match: [corpus.find(quote, match=kind) for quote in quotes], runs=1
        )
        yield compared(f"find, {match}", seconds / len(quotes), folder, documents=["text"])


def main():
    inputs = sys.argv[1:] or sorted((WORK / "jsonl").glob("*.jsonl"))[:FILES]
    with scratch("citations") as folder:
        cost_of(BYTECITE, "ingest", *inputs, "--to", folder, "--language", "none")
        report("citations_corpus", list(measure(folder)))


if __name__ == "__main__":
    main()
