"""What the benchmarks share: their inputs, a stopwatch and a report."""

import json
import os
import sys
import time
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

WORK = Path(os.environ.get("BYTECITE_BENCH", Path(__file__).parent.parent / "build" / "bench"))
"""The folder that make_corpora.py filled: classes/, folder/, jsonl/ and packages/."""

BYTECITE = str(Path(sys.executable).with_name("bytecite"))


def text_classes():
    return {path.stem: path.read_bytes() for path in sorted((WORK / "classes").glob("*.txt"))}


def cut(data, size):
    """Cut UTF-8 into documents of at most `size` bytes, between characters."""
    documents, start = [], 0
    while start < len(data):
        end = min(start + size, len(data))
        while end < len(data) and data[end] & 0xC0 == 0x80:
            end -= 1
        documents.append(data[start:end])
        start = end
    return documents


def best_seconds(work, runs=7):
    """The least wall time of several calls."""
    times = []
    for _ in range(runs):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def report(name, rows):
    """Print dictionaries as a Markdown table, and keep them under WORK/results for the plots."""
    (WORK / "results").mkdir(parents=True, exist_ok=True)
    (WORK / "results" / f"{name}.json").write_text(json.dumps(rows, indent=1))
    columns = list(dict.fromkeys(column for row in rows for column in row))
    table = Table(*columns, title=name, box=box.MARKDOWN)
    for row in rows:
        table.add_row(*(_cell(row.get(column, "")) for column in columns))
    Console(width=200, markup=False).print(table)


def _cell(value):
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    return str(value)
