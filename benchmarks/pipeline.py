"""`bytecite ingest` on 1 GB of JSONL and two cores, against datatrove; and the writer against its limit."""

import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.processes import cost_of, scratch
from benchmarks.timing import BYTECITE, WORK, best_seconds, report
from bytecite.store import Corpus
from bytecite.store.part_writer import PartWriter

INPUT = WORK / "jsonl"
PEER = Path(__file__).with_name("datatrove_peer.py")
JOBS = {"full": [], "bare": ["--language", "none"]}
ROUNDS = 3


def ours(flags, source=INPUT):
    with scratch("corpus") as corpus:
        return cost_of(BYTECITE, "ingest", source, "--to", corpus, "--workers", 2, *flags)


def theirs(mode):
    with scratch("datatrove") as out:
        return cost_of(sys.executable, PEER, mode, INPUT, out)


def race(mode, flags):
    costs, peers = zip(*((ours(flags), theirs(mode)) for _ in range(ROUNDS)), strict=True)
    seconds, peer_seconds = min(costs).seconds, min(peers).seconds
    return {
        "job": mode,
        "bytecite s": seconds,
        "datatrove s": peer_seconds,
        "× datatrove": peer_seconds / seconds,
        "peak MB": max(cost.peak_mb for cost in costs),
    }


def writer_limits():
    """On one core, in megabytes of text a second."""
    with scratch("corpus") as url:
        cost_of(BYTECITE, "ingest", INPUT / "00.jsonl", "--to", url)
        corpus = Corpus.open(url)
        tables = {name: corpus.table(name) for name in ("documents", "maps", "structure", "languages")}
    text = tables["documents"].select(["text"]).combine_chunks()
    data, zstd = text["text"].chunk(0).buffers()[2], pa.Codec("zstd", 1)
    options = {
        "compression": "zstd",
        "compression_level": 1,
        "use_dictionary": False,
        "write_statistics": False,
    }
    works = {
        "zstd on the text": lambda: [
            zstd.compress(data[at : at + 2**20]) for at in range(0, len(data), 2**20)
        ],
        "Parquet of the text": lambda: pq.write_table(text, pa.BufferOutputStream(), **options),
        "our four tables": lambda: [PartWriter(name).write(rows) for name, rows in tables.items()],
    }
    return [{"work": name, "MB/s": len(data) / best_seconds(work, 5) / 1e6} for name, work in works.items()]


if __name__ == "__main__":
    ours([], INPUT / "00.jsonl")  # compiles the kernels
    report("pipeline", [race(mode, flags) for mode, flags in JOBS.items()])
    report("writer", writer_limits())
