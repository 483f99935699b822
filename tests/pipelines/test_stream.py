"""`bytecite stream` against real sockets."""

import errno
import hashlib
import random
import re
import signal
import threading
import time
from contextlib import ExitStack, contextmanager

import pyarrow.parquet as pq
import pytest

from bytecite.cli import stream_status
from bytecite.pipelines import stream
from bytecite.pipelines.settings import Settings
from bytecite.sources.buses.address import Address, Membership
from bytecite.store import Corpus
from bytecite.transforms import write_corpus
from tests.command import run, run_process
from tests.pipelines.forked import Forked
from tests.sources.buses import servers
from tests.sources.buses.servers import on, texts, wait_until

bus = servers.bus

TABLES = ("documents", "maps", "structure", "languages", "sources")
REDELIVERY_SECONDS = 30


@pytest.fixture
def corpus(tmp_path):
    return tmp_path / "corpus"


@pytest.fixture
def start(corpus):
    """Starts the command on a bus. What still runs at the end of the test is killed."""
    with ExitStack() as exits:
        yield lambda url: exits.enter_context(Forked("stream", url, "--to", corpus, "--json"))


def drain(bus, corpus, *flags):
    return run("stream", bus.url, "--to", corpus, "--until-idle", 0.1, "--json", *flags)


def bytes_at_rest(corpus):
    """Every row of every Parquet file, private ones too, as text."""
    return "".join(str(pq.read_table(path).to_pylist()) for path in corpus.rglob("*.parquet"))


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


def wait_while_running(process, condition):
    wait_until(lambda: not process.is_running() or condition(), seconds=400)  # kernels may have to compile
    assert process.is_running(), process.wait()


def wait_for_a_commit(process, corpus):
    before = stored_count(corpus)
    wait_while_running(process, lambda: stored_count(corpus) > before)


@pytest.mark.parametrize(("bus", "kills"), [("nats", 5), ("kafka", 2), ("pubsub", 2)], indirect=["bus"])
def test_no_kill_loses_or_repeats_a_document(bus, kills, start, corpus):
    moments, published = random.Random(4), []
    for _ in range(kills):
        process = start(bus.url)
        with publishing(bus, published):
            wait_for_a_commit(process, corpus)
            time.sleep(moments.uniform(0, 0.2))
            process.kill()
    process = start(bus.url)
    with publishing(bus, published):
        wait_for_a_commit(process, corpus)
    bus.kill()
    time.sleep(0.5)
    bus.start()
    published += (last := texts(20, first=len(published)))
    bus.publish(last)
    wait_until(lambda: stored_count(corpus) >= len(published), REDELIVERY_SECONDS, pause=0.3)
    process.send(signal.SIGTERM)
    assert process.wait().status == 0
    assert_holds_once(corpus, published)
    run("verify", corpus)


@on("nats")
def test_two_members_share_the_work_beside_a_batch_run_and_stop_cleanly(bus, start, corpus, tmp_path):
    published, members = [], [start(bus.url), start(bus.url)]
    (tmp_path / "file.txt").write_bytes(b"A file.")
    for member in members:
        wait_while_running(member, lambda: corpus.exists() and bus.group().num_waiting == 2)
    with publishing(bus, published):
        run("ingest", tmp_path / "file.txt", "--to", corpus)
        for _ in range(10):
            wait_for_a_commit(members[0], corpus)
        members[0].send(signal.SIGTERM)
        members[1].send(signal.SIGINT)
        ends = [member.wait() for member in members]
    assert [end.status for end in ends] == [0, 0]
    counts = [end.json["ingested"] for end in ends]
    assert min(counts) > 0
    assert sum(counts) == len(published) - bus.unacknowledged()
    drain(bus, corpus)
    assert_holds_once(corpus, [b"A file.", *published])


@on("nats")
def test_a_bad_message_is_acknowledged_and_kept_for_reprocessing(bus, corpus):
    legacy = "Un café, s'il vous plaît.".encode("cp1252")
    bus.publish([b"Good.", legacy, b"", b"Good."])
    summary = drain(bus, corpus).json
    assert (summary["sources"], summary["ingested"], summary["duplicates"]) == (4, 1, 1)
    assert summary["rejects"] == {"EmptyText": 1, "InvalidUtf8": 1}
    assert bus.unacknowledged() == 0
    bus.delete()
    run("reprocess", corpus, "--rejected", "--encoding", "cp1252")
    assert column(corpus, "documents", "text") == ["Good.", legacy.decode("cp1252")]
    assert column(corpus, "rejects", "code") == ["EmptyText"]


@on("nats")
def test_redelivery_adds_no_row_to_any_table(bus, corpus):
    bus.publish([b"Good.", b"\xff", b"Good.", b"Better."])
    drain(bus, corpus)

    def rows():
        tables = (*TABLES, "rejects", "quarantine", "history")
        snapshot = Corpus.open(str(corpus)).read
        return {
            name: sorted(map(str, snapshot(lambda now, name=name: now.table(name)).to_pylist()))
            for name in tables
        }

    before = rows()
    again = drain(bus, corpus, "--group", "again").json
    assert (again["ingested"], again["unchanged"], again["rejected"]) == (0, 3, 1)
    assert rows() == before


@on("nats")
def test_an_erased_message_leaves_no_bytes_and_does_not_come_back(bus, corpus):
    bus.publish([b'{"text": "kept"}', b"secret, and not JSON", b'{"text": "secret\\u0000"}'])
    drain(bus, corpus, "--text-field", "text")
    assert bytes_at_rest(corpus).count("secret") == 2
    for uri in column(corpus, "rejects", "uri"):
        run("erase", corpus, uri)
    assert "secret" not in bytes_at_rest(corpus)
    assert drain(bus, corpus, "--text-field", "text", "--group", "again").json["rejects"] == {"Erased": 2}
    assert "secret" not in bytes_at_rest(corpus)


@on("nats")
def test_json_messages_are_cited_by_their_field_and_stay_json_when_reprocessed(bus, corpus):
    bus.publish([b'{"key": "k1", "text": "caf\\u00e9"}', b'{"body": "tea"}', b"private, and not JSON"])
    ended = drain(bus, corpus, "--id-field", "key")
    assert ended.json["rejects"] == {"InvalidRecord": 2}
    assert "private" not in ended.out + ended.err
    digest = hashlib.sha256("café".encode()).hexdigest()
    [place] = run("cite", corpus, digest, 0, 3, "--json").json["places"]
    assert place["uri"].startswith(f"{bus.url}/1-")
    assert (place["record"], place["offsets_in"]) == ("k1", "field")
    run("reprocess", corpus, "--rejected", "--text-field", "body")
    assert column(corpus, "documents", "text") == ["café", "tea"]


@on("nats")
def test_a_stream_goes_on_across_pipelines_and_merges_its_own_parts(bus, corpus, monkeypatch):
    monkeypatch.setattr(stream, "BUNDLES_PER_PIPELINE", 10)
    member = stream.Stream(Membership(Address.parse(bus.url)), str(corpus), Settings())
    published = []
    with publishing(bus, published):
        member.run(lambda: member.commits >= 30)
    assert len(list(corpus.glob("documents/*.parquet"))) < 20
    assert member.summary.unchanged == 0
    assert_holds_once(corpus, published[: len(published) - bus.unacknowledged()])


@on("nats")
def test_a_log_line_reports_rate_rejects_and_lag_until_nothing_changes(bus, corpus, monkeypatch):
    monkeypatch.setattr(stream_status, "LOG_SECONDS", 0.05)
    bus.publish([b"Good.", b""])
    lines = drain(bus, corpus, "--until-idle", 1.5).err.splitlines()
    assert lines[-1] == "2 messages, rate 0/s, 1 rejected, lag 0 messages, 0.0 s"
    assert lines[-2] != lines[-1]
    assert any(re.match(r"2 messages, rate [1-9]", line) for line in lines)


@on("nats")
def test_a_store_that_fails_ends_the_stream_and_gives_the_messages_back(bus, corpus, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    bus.publish(texts(10))
    with monkeypatch.context() as patch:
        patch.setattr(write_corpus, "commit_staged", fail)
        ended = run("stream", bus.url, "--to", corpus, "--json", status=1)
    assert "No space left" in ended.json["error"]["message"]
    assert drain(bus, corpus).json["ingested"] == 10


@on("nats")
def test_a_failure_to_start_is_one_line_and_makes_no_corpus(bus, corpus):
    with_password = bus.url.replace("//", "//us:secret@")
    for url, status, cause in [
        (f"{with_password}x", 1, "stream not found"),
        (f"{with_password}/x/y", 2, "nats://"),
    ]:
        ended = run_process("stream", url, "--to", corpus, "--json", status=status)
        assert cause in ended.json["error"]["message"]
        assert "secret" not in ended.out + ended.err
        assert ended.err.count("\n") == 1
    assert not corpus.exists()
