"""Nights with little to do beside a full one, and `cite` from a cold process beside importing Parquet."""

import shutil
import sys

from benchmarks.corners import files
from benchmarks.processes import cost_of, scratch
from benchmarks.timing import BYTECITE, WORK, report
from bytecite.store import Corpus

COLD_RUNS = 9


def shards(count):
    def fill(folder):
        for shard in sorted((WORK / "jsonl").iterdir())[:count]:
            shutil.copy(shard, folder)

    return fill


INPUTS = {
    "one JSONL file, 63 MB": shards(1),
    "three JSONL files, 190 MB": shards(3),
    "sixteen JSONL files, 1 GB": shards(16),
    "100,000 files of 1 KB": files(100_000, 1000),
}


def nights(folder, corpus):
    def night():
        return cost_of(BYTECITE, "ingest", folder, "--to", corpus).seconds

    full, idle = night(), night()
    with min(path for path in folder.rglob("*") if path.is_file()).open("a") as file:
        file.write('{"id": "late", "text": "A late addition."}\n')
    changed = night()
    return {"full s": full, "idle, % of full": 100 * idle / full, "one file changed, %": 100 * changed / full}


def cold_cite(corpus):
    digests = Corpus.open(corpus).table("documents", ["source_sha256"])["source_sha256"]
    cite = BYTECITE, "cite", corpus, digests[len(digests) // 2].as_py(), 0, 3
    bare = sys.executable, "-c", "import pyarrow.parquet"
    turns = [(cost_of(*cite).seconds, cost_of(*bare).seconds) for _ in range(COLD_RUNS)]
    ours, theirs = map(min, zip(*turns, strict=True))
    return {"documents": len(digests), "cite s": ours, "import pyarrow.parquet s": theirs}


def measure(name, fill):
    with scratch("input") as folder, scratch("corpus") as corpus:
        folder.mkdir()
        fill(folder)
        return {"input": name, **nights(folder, corpus), **cold_cite(corpus)}


if __name__ == "__main__":
    report("nightly", [measure(name, fill) for name, fill in INPUTS.items()])
