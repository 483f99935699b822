"""A corpus in a bucket, through the command and real processes."""

import gzip
import io
import json
import subprocess
import sys
import tempfile
import time

import pyarrow.parquet as pq
import pytest

from bytecite.store import Corpus
from tests.command import BYTECITE, run
from tests.gcs_emulator import CUT_REPLY, LOST_REPLY

TEXTS = ["East field: beans.", "The kiln is lit.\n", "West field: flax.", "café\n"]


@pytest.fixture(autouse=True)
def inputs(gcs, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    gcs.put("in/cafe.txt", "cafe\u0301\r\n".encode())
    gcs.put("in/kiln.txt", gzip.compress(TEXTS[1].encode()), contentEncoding="gzip")
    gcs.put(
        "in/fields.jsonl", b'{"id":"east","text":"East field: beans."}\nbad\n{"text":"West field: flax."}'
    )


def start(gcs, folder="in"):
    return subprocess.Popen([BYTECITE, *arguments(gcs, folder)], stdout=subprocess.PIPE)


def arguments(gcs, folder="in"):
    return "ingest", f"{gcs.url}/{folder}", "--to", f"{gcs.url}/corpus", "--json"


def ingest(gcs, folder="in", *flags, status=0):
    return run(*arguments(gcs, folder), *flags, status=status).json


def assert_holds_exactly(gcs, texts):
    """Both through `Corpus` and by a plain glob, with nothing left in staging."""
    assert sorted(Corpus.open(f"{gcs.url}/corpus").table("documents")["text"].to_pylist()) == sorted(texts)
    parts = [gcs.get(name) for name in gcs.names() if name.startswith("corpus/documents/")]
    assert sorted(
        text for part in parts for text in pq.read_table(io.BytesIO(part))["text"].to_pylist()
    ) == sorted(texts)
    assert not [name for name in gcs.names() if name.startswith(("corpus/_staging/", "corpus/_leases/"))]


def test_nights_in_a_bucket_ride_out_passing_faults(gcs):
    for number, fault in enumerate([429, 503, LOST_REPLY, CUT_REPLY]):
        gcs.fail("/o", fault, times=4, after=number, every=23)
    gcs.fail("ifGenerationMatch=0", LOST_REPLY, times=100, every=2)
    first = ingest(gcs)
    assert (first["sources"], first["ingested"], first["rejects"]) == (5, 4, {"InvalidRecord": 1})
    assert {request["fault"] for request in gcs.requests()} == {None, 429, 503, LOST_REPLY, CUT_REPLY}
    gcs.heal()
    assert ingest(gcs)["unchanged"] == 5
    assert not [request for request in gcs.requests() if "/o/in%2F" in request["line"]]
    assert_holds_exactly(gcs, TEXTS)
    cited = run("cite", f"{gcs.url}/corpus", f"{gcs.url}/in/cafe.txt", "0", "5", "--json").json
    assert (cited["text"], cited["source"]) == ("café", [0, 6])

    gcs.put("in/cafe.txt", b"tea\n")
    gcs.delete("in/kiln.txt")
    assert ingest(gcs, "in", "--sync")["ingested"] == 1
    uris = Corpus.open(f"{gcs.url}/corpus").table("sources")["uri"].to_pylist()
    assert set(uris) == {f"{gcs.url}/in/cafe.txt", f"{gcs.url}/in/fields.jsonl"}
    run("compact", f"{gcs.url}/corpus")
    run("verify", f"{gcs.url}/corpus")
    assert_holds_exactly(gcs, [*TEXTS, "tea\n"])


def test_after_a_failed_upload_commit_or_move_the_next_run_ends_with_the_same_rows(gcs):
    ingest(gcs, "in/cafe.txt")
    for step, texts in [("POST /upload.*staged$", 1), ("ifGenerationMatch=0", 1), ("rewriteTo", 4)]:
        gcs.fail(step, 403, times=1000, after=int("upload" in step))
        ingest(gcs, status=1)
        gcs.heal()
        assert len(Corpus.open(f"{gcs.url}/corpus").table("documents")) in (1, texts)
    ingest(gcs)
    assert_holds_exactly(gcs, TEXTS)


def test_a_killed_writer_s_parts_are_cleared_by_the_next(gcs):
    ingest(gcs, "in/cafe.txt")
    gcs.fail("POST /upload.*staged$", 503, times=1000, after=2)
    with start(gcs) as writer:
        while writer.poll() is None and not any(request["fault"] for request in gcs.requests()):
            time.sleep(0.05)
        writer.kill()
    assert [name for name in gcs.names() if name.startswith("corpus/_staging/")]
    gcs.heal()
    ingest(gcs)
    assert_holds_exactly(gcs, TEXTS)


def test_two_writers_at_once_store_shared_bytes_once(gcs):
    gcs.put("other/same.txt", TEXTS[0].encode())
    gcs.put("other/new.txt", b"new")
    with start(gcs, "other") as other:
        while other.poll() is None and not any(name.startswith("corpus/") for name in gcs.names()):
            time.sleep(0.02)
        assert ingest(gcs)["ingested"] + json.load(other.stdout)["ingested"] == 5
    assert_holds_exactly(gcs, [*TEXTS, "new"])
    assert len(Corpus.open(f"{gcs.url}/corpus").table("sources")) == 6


def test_a_writer_that_stays_open_until_python_exits_still_clears_up(gcs):
    script = """
import atexit, sys
from bytecite.store import Writer
writer = Writer(sys.argv[1]).__enter__()
atexit.register(writer.__exit__, None)
writer.objects.write(f"{writer.staging}/left.staged", b"")
"""
    assert (
        subprocess.run([sys.executable, "-c", script, f"{gcs.url}/corpus"], capture_output=True).stderr == b""
    )
    assert_holds_exactly(gcs, [])


def test_erasing_leaves_no_trace_and_says_how_long_the_bucket_keeps_one(gcs):
    def traces():
        stored = [gcs.get(name) for name in gcs.names() if name.startswith("corpus/")]
        decoded = [
            pq.read_table(io.BytesIO(data)).to_pylist() if data[:4] == b"PAR1" else data for data in stored
        ]
        return [word for word in ("beans", "'east'", "flax") if word in repr(decoded)]

    ingest(gcs)
    assert traces() == ["beans", "'east'", "flax"]
    gcs.configure(softDeletePolicy={"retentionDurationSeconds": "604800"})
    report = run("erase", f"{gcs.url}/corpus", f"{gcs.url}/in/fields.jsonl#east", "--json").json
    assert "soft delete keeps deleted objects until" in report["incomplete"][0]
    assert not report["complete"]
    assert ingest(gcs)["rejects"]["Erased"] == 1
    assert traces() == ["flax"]
    assert_holds_exactly(gcs, TEXTS[1:])
