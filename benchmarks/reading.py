"""Listing and reading alone, on one worker, beside orjson. Usage: python -m benchmarks.reading [SCALE]"""

import gzip
import json
import sys
import tempfile
from pathlib import Path

import orjson
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.timing import WORK, best_seconds, cut, report, text_classes
from bytecite.sources.chunks import zstd
from bytecite.sources.listing import list_inputs
from bytecite.sources.options import ReadOptions
from bytecite.sources.pieces import whole
from bytecite.sources.reading import read_pieces

RECORD_FILE_BYTES = 60_000_000
SMALL_FILES = 100_000


def read(files):
    return sum(map(len, read_pieces(map(whole, files), ReadOptions())))


def read_with_orjson(path):
    with path.open("rb") as lines:
        return sum(len(orjson.loads(line)["text"].encode()) for line in lines)


def record_files(size):
    """Yield each input's name, its bytes as stored, and how many bytes it stands for."""
    with (WORK / "jsonl" / "00.jsonl").open("rb") as file:
        lines = file.readlines(size)
    mixed = b"".join(lines)
    yield "mixed.jsonl", mixed, len(mixed)
    yield "mixed.jsonl.gz", gzip.compress(mixed, 3), len(mixed)
    yield "mixed.jsonl.zst", zstd.compress(mixed), len(mixed)
    pq.write_table(pa.Table.from_pylist(list(map(orjson.loads, lines))), sink := pa.BufferOutputStream())
    yield "mixed.parquet", sink.getvalue(), len(mixed)
    classes = text_classes()
    for name, text, record_bytes in (("escaped", "cyrillic_cjk", 4000), ("short", "ascii_lf", 200)):
        records = [
            {"id": n, "text": part.decode()} for n, part in enumerate(cut(classes[text], record_bytes))
        ]
        data = "".join(json.dumps(record) + "\n" for record in records).encode()
        data *= max(size // len(data), 1)
        yield f"{name}.jsonl", data, len(data)


def time_records(path, size):
    files = list_inputs([str(path)]).files
    row = {"input": path.name, "MB/s": size / 1e6 / best_seconds(lambda: read(files), 5)}
    if path.suffix == ".jsonl":
        row["orjson MB/s"] = size / 1e6 / best_seconds(lambda: read_with_orjson(path), 3)
    return row


def time_small_files(folder, count):
    for number in range(count):
        path = folder / f"{number // 1000}" / f"{number}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"Note {number}.\n" * 30)
    files = list_inputs([str(folder)]).files
    return {
        "input": f"{count:,} small files",
        "list s": best_seconds(lambda: list_inputs([str(folder)]), 3),
        "read s": best_seconds(lambda: read(files), 3),
    }


def main(scale):
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, data, size in record_files(int(RECORD_FILE_BYTES * scale)):
            Path(folder, name).write_bytes(data)
            rows.append(time_records(Path(folder, name), size))
        rows.append(time_small_files(Path(folder, "small"), int(SMALL_FILES * scale)))
    report("reading", rows)


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 1)
