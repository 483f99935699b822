"""The memory, open files, parts and commit time of `bytecite stream` over thousands of commits.

Messages arrive faster than commits are made, so commits follow each other without a pause. Merges are not
counted as commits. Needs Linux's /proc.

    python -m benchmarks.stream_flatness [COMMITS]
"""

import asyncio
import os
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from benchmarks.stream import messages, streaming
from benchmarks.timing import report
from bytecite.store import Corpus
from bytecite.store.manifest import manifest_numbers
from bytecite.store.objects import open_objects
from tests.sources.buses.nats_server import NatsServer

SAMPLES = 10
PUBLISH_SECONDS = 0.005


def sample(command, corpus):
    resident_pages = int(Path(f"/proc/{command.pid}/statm").read_text().split()[1])
    since = Corpus.open(corpus).read(lambda now: now.table("sources", ["since"]))["since"]
    return {
        "commits": len(since.unique()),
        "messages": len(since),
        "memory, MB": resident_pages * os.sysconf("SC_PAGE_SIZE") / 1e6,
        "open files": len(list(Path(f"/proc/{command.pid}/fd").iterdir())),
        "parts of documents": len(list(corpus.glob("documents/*.parquet"))),
        "files in the corpus": sum(len(names) for _, _, names in os.walk(corpus)),
    }


async def feed(client, command, corpus, commits):
    source, objects = messages(), open_objects(str(corpus))

    def newest():
        return max(manifest_numbers(objects), default=0)

    async def publish_for(manifests):
        began, target = time.perf_counter(), newest() + manifests
        while newest() < target:
            assert command.poll() is None, "bytecite stream ended early"
            await client.publish("docs", next(source))
            await asyncio.sleep(PUBLISH_SECONDS)
        return time.perf_counter() - began

    await publish_for(SAMPLES)  # start-up
    rows = [sample(command, corpus)]
    while rows[-1]["commits"] < commits:
        seconds, row = await publish_for(commits // SAMPLES), sample(command, corpus)
        rows.append(row | {"ms a commit": 1000 * seconds / (row["commits"] - rows[-1]["commits"])})
    return rows[1:]


def main(commits=5000):
    with tempfile.TemporaryDirectory() as folder, closing(NatsServer(folder)) as server:
        corpus = Path(folder) / "corpus"
        with streaming(server, corpus) as command:
            report("stream_flatness", server.call(lambda client: feed(client, command, corpus, commits)))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
