"""A stream's memory, open files, parts and commit time over thousands of commits. Needs Linux's /proc.

Messages arrive faster than commits are made, so commits follow each other without a pause.

    python -m benchmarks.stream_flatness [COMMITS]
"""

import asyncio
import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from benchmarks.stream import messages
from benchmarks.timing import report
from bytecite.pipelines.settings import Settings
from bytecite.pipelines.stream import Stream
from bytecite.sources.buses.address import Address, Membership
from tests.sources.buses.nats_server import NatsServer

SAMPLES = 10
PUBLISH_SECONDS = 0.005


def sample(stream, corpus, seconds_per_commit):
    resident_pages = int(Path("/proc/self/statm").read_text().split()[1])
    return {
        "commits": stream.commits,
        "messages": stream.summary.sources,
        "ms a commit": 1000 * seconds_per_commit,
        "memory, MB": resident_pages * os.sysconf("SC_PAGE_SIZE") / 1e6,
        "open files": len(list(Path("/proc/self/fd").iterdir())),
        "parts of documents": len(list(corpus.glob("documents/*.parquet"))),
        "files in the corpus": sum(len(names) for _, _, names in os.walk(corpus)),
    }


async def feed(client, stream, running, corpus, commits):
    rows, source = [], messages()
    for target in [1, *(commits * step // SAMPLES for step in range(1, SAMPLES + 1))]:
        began, before = time.perf_counter(), stream.commits
        while stream.commits < max(target, before + 1):
            assert not running.done(), running.exception()
            await client.publish("docs", next(source))
            await asyncio.sleep(PUBLISH_SECONDS)
        rows.append(sample(stream, corpus, (time.perf_counter() - began) / (stream.commits - before)))
    return rows[1:]  # The first commit waits for start-up.


def main(commits=5000):
    with tempfile.TemporaryDirectory() as folder, closing(NatsServer(folder)) as server:
        corpus = Path(folder) / "corpus"
        stream = Stream(Membership(Address.parse(server.url), until_idle=1), str(corpus), Settings())
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(stream.run)
            rows = server.call(lambda client: feed(client, stream, running, corpus, commits))
            running.result()
    report("stream_flatness", rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
