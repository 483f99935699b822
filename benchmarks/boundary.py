"""`ingest_many(...).to_arrow()` on one core, against ICU4C and against its own limit, SHA-256 alone.

Needs g++, libicu-dev and libssl-dev.
"""

import statistics
import subprocess
from pathlib import Path

import pyarrow as pa

import bytecite
from benchmarks.timing import WORK, best_seconds, cut, report, text_classes
from bytecite.boundary.digests import sha256
from bytecite.columns.texts import Texts

SIZES = {"64kb": 65_536, "300b": 300}
ROUNDS = 3


def built_peer():
    source, program = Path(__file__).with_name("icu_peer.cpp"), WORK / "icu_peer"
    subprocess.run(["g++", "-O3", "-march=native", source, "-licuuc", "-lcrypto", "-o", program], check=True)
    return program


def measure(peer, name, data, size):
    documents = cut(data, size)
    array, texts = pa.array(documents), Texts.of(documents)
    works = {
        "bytecite MB/s": lambda: bytecite.ingest_many(documents).to_arrow(),
        "from Arrow MB/s": lambda: bytecite.ingest_many(array).to_arrow(),
        "SHA-256 MB/s": lambda: sha256(texts),
    }
    rounds = []
    for _ in range(ROUNDS):  # taking turns spreads the machine's noise over both sides
        line = subprocess.check_output([peer, str(size), WORK / "classes" / f"{name}.txt"], text=True)
        ours = {label: len(data) / best_seconds(work) / 1e6 for label, work in works.items()}
        rounds.append({"ICU4C MB/s": float(line.split()[-2])} | ours)
    best = {label: max(rates[label] for rates in rounds) for label in rounds[0]}
    return {"class": name, **best, "× ICU4C": best["bytecite MB/s"] / best["ICU4C MB/s"]}


if __name__ == "__main__":
    program = built_peer()
    for label, size in SIZES.items():
        rows = [measure(program, name, data, size) for name, data in text_classes().items()]
        means = {key: statistics.geometric_mean(row[key] for row in rows) for key in list(rows[0])[1:]}
        report(f"boundary_{label}", [*rows, {"class": "geometric mean", **means}])
