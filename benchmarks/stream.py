"""`bytecite stream` from NATS: its rate beside a bare client's, and the time from publish to readable.

Messages are 1 KB of text and language tagging is on. Progress is read from the group's acknowledgements,
which follow the commit, so each latency is an upper bound.

    python -m benchmarks.stream [MESSAGES]
"""

import asyncio
import itertools
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import nats
import numpy as np

from benchmarks.timing import BYTECITE, cut, report, text_classes
from bytecite.store import Corpus
from tests.sources.buses.nats_server import NatsServer

MESSAGE_BYTES = 1024
NUMBER_BYTES = 10
BARE_BATCH = 1000
LOAD_SECONDS = 8
SAMPLE_SECONDS = 0.02


def messages():
    """Distinct messages, in all the corpus's scripts."""
    pieces = [cut(data[: 1 << 20], MESSAGE_BYTES - NUMBER_BYTES) for data in text_classes().values()]
    mixed = itertools.chain.from_iterable(zip(*pieces, strict=False))
    return (b"%09d " % number + piece for number, piece in enumerate(itertools.cycle(mixed)))


async def bare_rate(client, count):
    subscription = await client.jetstream().pull_subscribe("docs", "bare")
    began, left = time.perf_counter(), count
    while left:
        for message in await subscription.fetch(min(left, BARE_BATCH)):
            await message.ack()
            left -= 1
    await client.flush()
    return count / (time.perf_counter() - began)


async def watch(client, command, last):
    """The times at which the group's acknowledged sequence number rose, and those numbers, up to `last`."""
    samples = [(time.perf_counter(), 0)]
    while samples[-1][1] < last:
        assert command.poll() is None, "bytecite stream ended early"
        await asyncio.sleep(SAMPLE_SECONDS)
        with suppress(nats.js.errors.NotFoundError):
            floor = (await client.jsm().consumer_info("docs", "bytecite")).ack_floor.stream_seq
            if floor > samples[-1][1]:
                samples.append((time.perf_counter(), floor))
    return np.array(samples).T


async def latencies(client, command, payloads, rate, published):
    watching = asyncio.create_task(watch(client, command, published + len(payloads)))
    due = time.perf_counter() + np.arange(len(payloads)) / rate
    for moment, payload in zip(due.tolist(), payloads, strict=True):
        if moment > time.perf_counter():
            await asyncio.sleep(moment - time.perf_counter())
        await client.publish("docs", payload)
    times, floors = await watching
    return times[np.searchsorted(floors, published + 1 + np.arange(len(payloads)))] - due


@contextmanager
def streaming(server, corpus):
    with subprocess.Popen(
        [BYTECITE, "stream", server.url, "--to", corpus], stdout=subprocess.DEVNULL
    ) as command:
        try:
            yield command
        finally:
            command.terminate()


def measure(server, corpus, count):
    source = messages()
    server.publish(itertools.islice(source, count))
    bare = server.call(lambda client: bare_rate(client, count))
    began = time.perf_counter()
    with streaming(server, corpus) as command:
        times, floors = server.call(lambda client: watch(client, command, count))
        running = (count - floors[1]) / (times[-1] - times[1])
        payloads = list(itertools.islice(source, min(count, int(running / 2 * LOAD_SECONDS))))
        delays = server.call(lambda client: latencies(client, command, payloads, running / 2, count))
    stored = Corpus.open(corpus)
    assert len(stored.table("sources")) + len(stored.table("rejects")) == count + len(payloads)
    return {
        "messages": count,
        "a second, with start-up": count / (times[-1] - began),
        "a second, running": running,
        "bare client": bare,
        "% of bare": 100 * running / bare,
        "p50 s at half load": np.percentile(delays, 50),
        "p99 s at half load": np.percentile(delays, 99),
    }


def main(count=60_000):
    with tempfile.TemporaryDirectory() as folder, closing(NatsServer(folder)) as server:
        report("stream", [measure(server, str(Path(folder) / "corpus"), count)])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
