"""Time and memory over 365 nights, each of which adds a file of records and replaces another.

Each night is a process of its own, forked from one that has loaded Beam, so that start-up hides nothing.
"""

import importlib
import itertools
import json
import logging
import os
import statistics
import time

from benchmarks.corners import texts
from benchmarks.processes import scratch
from benchmarks.timing import report
from bytecite.pipelines.batch import ingest
from bytecite.pipelines.running import Running
from bytecite.pipelines.settings import Settings
from bytecite.sources.options import Selection
from bytecite.store import Writer

NIGHTS = 365
RECORDS = 500
RECORD_BYTES = 1000
PERIOD = 73


def time_commits(total):
    commit = Writer.commit

    def timed(writer, change):
        began = time.perf_counter()
        try:
            return commit(writer, change)
        finally:
            total.append(time.perf_counter() - began)

    Writer.commit = timed


def night(folder, corpus):
    reading, writing = os.pipe()
    began = time.perf_counter()
    if not (child := os.fork()):
        time_commits(commits := [])
        ingest([str(folder)], str(corpus), Settings(), Selection(), Running())
        os.write(writing, str(sum(commits)).encode())
        os._exit(0)
    os.close(writing)
    usage = os.wait4(child, 0)[2]
    with os.fdopen(reading) as pipe:
        return time.perf_counter() - began, 1000 * float(pipe.read()), usage.ru_maxrss * 1024 / 1e6


def periods(folder, corpus):
    source, costs = texts(2 * NIGHTS * RECORDS, RECORD_BYTES), []
    for number in range(1, NIGHTS + 1):
        for name in (f"{number}.jsonl", "latest.jsonl"):
            records = enumerate(itertools.islice(source, RECORDS))
            (folder / name).write_text("".join(json.dumps({"id": n, "text": t}) + "\n" for n, t in records))
        costs.append(night(folder, corpus))
        if number % PERIOD == 0:
            seconds, commit_ms, peaks = zip(*costs[-PERIOD:], strict=True)
            yield {
                "nights": f"{number - PERIOD + 1} to {number}",
                "mean night s": statistics.mean(seconds),
                "mean ms in commits": statistics.mean(commit_ms),
                "median peak MB": statistics.median(peaks),
                "highest peak MB": max(peaks),
                "files in the corpus": sum(len(names) for _, _, names in os.walk(corpus)),
            }


if __name__ == "__main__":
    logging.disable(logging.WARNING)  # Beam's advice on its worker threads, which the command hides too
    importlib.import_module("bytecite.pipelines.waves")
    with scratch("input") as folder, scratch("corpus") as corpus:
        folder.mkdir()
        report("year", [*periods(folder, corpus)])
