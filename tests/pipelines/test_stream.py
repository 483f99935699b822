"""`bytecite stream` as a process, against real sockets."""

import hashlib
import json
import random
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from bytecite.store import Corpus
from tests.sources.buses import servers
from tests.sources.buses.servers import on, texts, wait_until

bus = servers.bus

BYTECITE = str(Path(sys.executable).with_name("bytecite"))
TABLES = ("documents", "maps", "structure", "languages", "sources")


@pytest.fixture
def corpus(tmp_path):
    return tmp_path / "corpus"


@pytest.fixture
def start(corpus):
    """Starts the command on a bus. What still runs at the end of the test is killed."""
    with ExitStack() as exits:

        def start(url, *flags):
            command = [BYTECITE, "stream", url, "--to", corpus, "--json", *flags]
            process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
            exits.enter_context(process)
            exits.callback(process.kill)
            return process

        yield start


def summary_of(process):
    output, errors = process.communicate()
    assert process.returncode == 0, errors
    return json.loads(output)


def column(corpus, table, name):
    return sorted(Corpus.open(str(corpus)).table(table)[name].to_pylist())


def stored_count(corpus):
    return len(column(corpus, "sources", "uri")) if any(corpus.glob("sources/*.parquet")) else 0


def assert_holds_once(corpus, payloads):
    digests = sorted(hashlib.sha256(payload).hexdigest() for payload in payloads)
    for table in TABLES:
        assert column(corpus, table, "source_sha256") == digests, table


@contextmanager
def publishing(bus, published):
    """Keep messages flowing, so that the consumer always has some in hand."""
    is_done = threading.Event()

    def publish():
        while not is_done.wait(0.03):
            published.extend(some := texts(5, first=len(published)))
            bus.publish(some)

    thread = threading.Thread(target=publish)
    thread.start()
    try:
        yield
    finally:
        is_done.set()
        thread.join()


def wait_for_a_commit(process, corpus):
    before = stored_count(corpus)
    wait_until(lambda: process.poll() is not None or stored_count(corpus) > before, seconds=400)
    assert process.poll() is None, process.stderr.read()


@pytest.mark.parametrize(("bus", "kills"), [("nats", 5), ("kafka", 2), ("pubsub", 2)], indirect=["bus"])
def test_no_kill_loses_or_repeats_a_document(bus, kills, start, corpus):
    moments, published = random.Random(4), []
    for _ in range(kills):
        process = start(bus.url)
        with publishing(bus, published):
            wait_for_a_commit(process, corpus)
            time.sleep(moments.uniform(0, 0.4))
            process.kill()
    process = start(bus.url)
    with publishing(bus, published):
        wait_for_a_commit(process, corpus)
    bus.kill()
    time.sleep(0.5)
    bus.start()
    published += (last := texts(20, first=len(published)))
    bus.publish(last)
    wait_until(lambda: stored_count(corpus) >= len(published), seconds=60)
    process.terminate()
    summary_of(process)
    assert_holds_once(corpus, published)


@on("nats")
def test_two_members_share_the_work_beside_a_batch_run_and_stop_cleanly(bus, start, corpus, tmp_path):
    published, members = [], [start(bus.url), start(bus.url)]
    (tmp_path / "file.txt").write_bytes(b"A file.")
    with publishing(bus, published):
        subprocess.run([BYTECITE, "ingest", tmp_path / "file.txt", "--to", corpus], check=True)
        wait_until(lambda: bus.group().num_waiting == 2, seconds=400)
        for _ in range(10):
            wait_for_a_commit(members[0], corpus)
        members[0].send_signal(signal.SIGTERM)
        members[1].send_signal(signal.SIGINT)
        counts = [summary_of(member)["ingested"] for member in members]
    assert min(counts) > 0
    assert sum(counts) == len(published) - bus.unacknowledged()
    summary_of(start(bus.url, "--until-idle", "0.2"))
    assert_holds_once(corpus, [b"A file.", *published])


@on("nats")
def test_a_bad_message_is_acknowledged_and_kept_for_reprocessing(bus, start, corpus):
    legacy = "Un café, s'il vous plaît.".encode("cp1252")
    bus.publish([b"Good.", legacy, b"", b"Good."])
    summary = summary_of(start(bus.url, "--until-idle", "0.2"))
    assert (summary["sources"], summary["ingested"], summary["duplicates"]) == (4, 1, 1)
    assert summary["rejects"] == {"EmptyText": 1, "InvalidUtf8": 1}
    assert bus.unacknowledged() == 0
    places = column(corpus, "sources", "uri") + column(corpus, "rejects", "uri")

    again = summary_of(start(bus.url, "--until-idle", "0.2", "--group", "again"))
    assert again["ingested"] == 0
    assert column(corpus, "sources", "uri") + column(corpus, "rejects", "uri") == places

    bus.delete()
    subprocess.run([BYTECITE, "reprocess", corpus, "--rejected", "--encoding", "cp1252"], check=True)
    assert column(corpus, "documents", "text") == ["Good.", legacy.decode("cp1252")]


@on("nats")
def test_json_messages_are_cited_by_their_field(bus, start, corpus):
    bus.publish([b'{"key": "k1", "text": "caf\\u00e9"}', b"private, and not JSON"])
    process = start(bus.url, "--until-idle", "0.2", "--id-field", "key")
    output, errors = process.communicate()
    assert json.loads(output)["rejects"] == {"InvalidRecord": 1}
    assert "private" not in output + errors
    digest = hashlib.sha256("café".encode()).hexdigest()
    cited = subprocess.run([BYTECITE, "cite", corpus, digest, "0", "3", "--json"], capture_output=True)
    [place] = json.loads(cited.stdout)["places"]
    assert place["uri"].startswith(f"{bus.url}/1-")
    assert (place["record"], place["offsets_in"]) == ("k1", "field")


@on("nats")
def test_a_failure_to_start_is_one_line_and_makes_no_corpus(bus, start, corpus):
    with_password = bus.url.replace("//", "//us:secret@")
    for url, code, cause in [
        (f"{with_password}x", 1, "stream not found"),
        (f"{with_password}/x/y", 2, "nats://"),
    ]:
        process = start(url)
        output, errors = process.communicate()
        assert (process.returncode, cause in errors) == (code, True)
        assert "secret" not in output + errors
        assert "Traceback" not in errors
    assert not corpus.exists()
