"""Unusual shapes of input through the command, the transforms and the library.

usage: python -m benchmarks.corners [WORD...]      only the corners whose names hold a word
"""

import gzip
import json
import shutil
import sys

from benchmarks.processes import cost_of, scratch
from benchmarks.timing import BYTECITE, WORK, best_seconds, cut, report, text_classes

EVERY_OPTION = ["--clean", "--extract", "sentences,security", "--chunk-tokens", 1000, "--keep-field", "id"]
TRANSFORMS = """
import sys, apache_beam as beam
from bytecite.transforms import *
with beam.Pipeline("FnApiRunner", argv=["--direct_num_workers=2"]) as pipeline:
    (pipeline | ReadSources(sys.argv[1]) | DecodeStrict() | NormalizeWithMap() | ExtractStructure()
     | TagLanguages() | WriteCorpus(sys.argv[2]))
"""


def texts(count, size):
    """Distinct pieces of real text, from every class."""
    pieces = [piece.decode() for data in text_classes().values() for piece in cut(data, size - 8)]
    return (f"{number:07} {pieces[number * 7919 % len(pieces)]}" for number in range(count))


def records(values):
    def fill(folder):
        with (folder / "records.jsonl").open("w") as file:
            for number, text in enumerate(values()):
                print(json.dumps({"id": number, "text": text}, ensure_ascii=False), file=file)

    return fill


def files(count, size):
    def fill(folder):
        for number, text in enumerate(texts(count, size)):
            (folder / str(number // 1000)).mkdir(exist_ok=True)
            (folder / str(number // 1000) / f"{number}.txt").write_bytes(text.encode())

    return fill


def one_document(size):
    return lambda folder: (folder / "one.txt").write_bytes(
        cut(b"".join(text_classes().values()) * 9, size)[0]
    )


def shards(count, name="all.jsonl", opener=open):
    def fill(folder):
        with opener(folder / name, "wb") as joined:
            for shard in sorted((WORK / "jsonl").iterdir())[:count]:
                joined.write(shard.read_bytes())

    return fill


def gzipped(path, mode):
    return gzip.open(path, mode, compresslevel=1)


def oversized(folder):
    with (folder / "sparse.txt").open("wb") as file:
        file.truncate(50 << 30)
    (folder / "bomb.txt.gz").write_bytes(gzip.compress(b"a" * (64 << 20)) * 160)
    (folder / "lines.txt").write_bytes(b"\r" * (8 << 20))
    (folder / "line.jsonl").write_bytes(b'{"text": "' + b"a" * (300 << 20) + b'"}\n')


CORNERS = {
    "one 100 B file": (files(1, 100), []),
    "100,000 records of 100 B": (records(lambda: texts(100_000, 100)), []),
    "a million records of 100 B": (records(lambda: texts(1_000_000, 100)), []),
    "a million rejects": (records(lambda: (f"{text}\0" for text in texts(1_000_000, 100))), []),
    "a million duplicates": (records(lambda: [*texts(1, 100)] * 1_000_000), []),
    "10,000 files of 1 KB": (files(10_000, 1000), []),
    "100,000 files of 1 KB": (files(100_000, 1000), []),
    "one 8 MiB file": (one_document(8 << 20), []),
    "one 256 MiB file, --large": (one_document(256 << 20), ["--large"]),
    "one JSONL file of 125 MB": (shards(2), []),
    "one JSONL file of 1 GB": (shards(16), []),
    "the same gzipped": (shards(16, "all.jsonl.gz", gzipped), []),
    "125 MB with every option": (shards(2), EVERY_OPTION),
    "a real mixed folder": (lambda to: shutil.copytree(WORK / "folder", to / "docs", symlinks=True), []),
    "four files past the limits": (oversized, []),
}


def measure(name, fill, flags):
    with scratch("input") as folder:
        folder.mkdir()
        fill(folder)
        with scratch("corpus") as corpus:
            cost = cost_of(BYTECITE, "ingest", folder, "--to", corpus, *flags, statuses=(0, 1))
        row = {"input": name, "command s": cost.seconds, "peak MB": cost.peak_mb}
        if not flags:
            with scratch("corpus") as corpus:
                row["transforms s"] = cost_of(sys.executable, "-c", TRANSFORMS, folder, corpus).seconds
    return row


def first_run():
    with scratch("input") as folder, scratch("corpus") as corpus, scratch("cache") as cache:
        folder.mkdir()
        files(100, 1000)(folder)
        empty = {"NUMBA_CACHE_DIR": str(cache), "XDG_CACHE_HOME": str(cache)}
        cost = cost_of(BYTECITE, "ingest", folder, "--to", corpus, env=empty)
    return {"input": "100 files, nothing compiled yet", "command s": cost.seconds, "peak MB": cost.peak_mb}


def library_calls():
    import bytecite

    small = [text.encode() for text in texts(20_000, 100)]
    large = cut(b"".join(text_classes().values()), 8 << 20)[0]
    doc, batch = bytecite.ingest(large), bytecite.ingest_many(small)
    calls = {
        "ingest, 100 B": (lambda: [*map(bytecite.ingest, small)], len(small)),
        "ingest_many, each 100 B": (lambda: bytecite.ingest_many(small).to_arrow(), len(small)),
        "batch[i]": (lambda: [*bytecite.ingest_many(small)], len(batch)),
        "ingest, 8 MiB": (lambda: bytecite.ingest(large), 1),
        "each of doc.lines": (lambda: sum(line.is_blank for line in doc.lines), len(doc.lines)),
        "each of doc.blocks": (lambda: sum(block.number for block in doc.blocks), len(doc.blocks)),
    }
    return [{"call": name, "µs": best_seconds(work, 3) / n * 1e6} for name, (work, n) in calls.items()]


if __name__ == "__main__":

    def is_wanted(name):
        return any(word in name for word in sys.argv[1:] or [""])

    if is_wanted("library"):
        report("library_calls", library_calls())
    rows = [measure(name, *corner) for name, corner in CORNERS.items() if is_wanted(name)]
    report("corners", [*rows, first_run()] if is_wanted("nothing compiled") else rows)
