"""Searching a corpus and resolving many citations, against reading its tables once."""

import random
import subprocess
import tempfile
from pathlib import Path

import pyarrow.parquet as pq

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
    """The ratio is to the quicker of two ways to read the tables."""
    corpus = Corpus.open(folder)
    ours = best_seconds(lambda: [corpus.table(*item) for item in tables.items()], runs=3)
    arrows = best_seconds(
        lambda: [pq.read_table(folder / name, columns=kept) for name, kept in tables.items()], runs=3
    )
    reading = {"Corpus.table, s": ours, "pyarrow.parquet.read_table, s": arrows}
    return {
        "job": job,
        "s": seconds,
        "against": " and ".join(tables),
        **reading,
        "ratio": seconds / min(ours, arrows),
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
    inputs = sorted((WORK / "jsonl").glob("*.jsonl"))[:FILES]
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        subprocess.run([BYTECITE, "ingest", *inputs, "--to", folder, "--language", "none"], check=True)
        report("citations_corpus", list(measure(Path(folder))))


if __name__ == "__main__":
    main()
