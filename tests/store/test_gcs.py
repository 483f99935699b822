import io
import os
import pickle
import random
import re
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bytecite.store import gcs_leases
from bytecite.store.gcs import Bucket
from bytecite.store.objects import open_objects
from tests.gcs_emulator import CUT_REPLY, LOST_REPLY, PAGE_SIZE

HOLDER = """
import sys
from bytecite.store.gcs import Bucket
with Bucket(sys.argv[1]).hold("staging/run"), Bucket(sys.argv[1]).turn():
    print("holding", flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def bucket(gcs, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return open_objects(f"{gcs.url}/team/corpus/")


@contextmanager
def holder(bucket, temporary_folder):
    """A process that holds a folder and the turn. With another temporary folder it is as if far away."""
    command = [sys.executable, "-c", HOLDER, bucket.url]
    environment = os.environ | {"TMPDIR": str(temporary_folder)}
    with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"holding\n"
        yield process


def age_leases(gcs, seconds):
    then = f"{datetime.now(UTC) - timedelta(seconds=seconds):%Y-%m-%dT%H:%M:%S.%fZ}"
    for name in gcs.names():
        gcs.alter(name, updated=then, timeCreated=then)


def faults_met(gcs):
    return [request["fault"] for request in gcs.requests() if request["fault"]]


@pytest.mark.parametrize("size", [0, 1000, (8 << 20) + 1])
def test_bytes_come_back_as_written_by_either_kind_of_upload(bucket, size):
    data = (b"\r\n\0" + random.Random(size).randbytes(size))[:size]
    bucket.write("a b/ü#?%.bin", pa.py_buffer(data))
    assert bucket.read("a b/ü#?%.bin") == data
    assert pickle.loads(pickle.dumps(bucket)).open("a b/ü#?%.bin").read() == data


@pytest.mark.parametrize("method", ["read", "open"])
def test_a_missing_key_is_file_not_found(bucket, method):
    with pytest.raises(FileNotFoundError, match="team/corpus/absent"):
        getattr(bucket, method)("absent")


@pytest.mark.parametrize("url", ["gs://no-such-bucket/corpus", "gs://", "gs:///corpus"])
def test_a_missing_bucket_is_named(gcs, url):
    with pytest.raises(FileNotFoundError, match="bucket"):
        Bucket(url).write("key", b"data")


def test_exactly_one_of_many_racing_creators_wins(bucket):
    with ThreadPoolExecutor(8) as threads:
        wins = list(threads.map(lambda number: bucket.create("log/1", b"%d" % number, "scratch"), range(8)))
    assert wins.count(True) == 1
    assert bucket.read("log/1") == b"%d" % wins.index(True)


def test_a_create_whose_reply_was_lost_reports_false_and_has_written_once(bucket, gcs):
    gcs.fail("POST /upload", LOST_REPLY)
    assert bucket.create("log/1", b"mine", "scratch") is False
    assert bucket.read("log/1") == b"mine"


def test_listings_span_pages_and_stay_inside_their_folder(bucket, gcs):
    keys = sorted(f"staging/{number}/part" for number in range(2 * PAGE_SIZE + 1))
    for key in [*keys, "staging-other/part"]:
        bucket.write(key, b"x")
    gcs.put("team/corpus-2/staging/part", b"x")
    gcs.fail("pageToken", 503)
    with bucket.hold("staging/0"):
        assert list(bucket.keys("staging")) == keys
        assert sorted(bucket.keys("")) == sorted([*keys, "staging-other/part"])
        assert bucket.folders("staging") == sorted(key.split("/")[1] for key in keys)
        assert bucket.folders("") == ["staging", "staging-other"]
    bucket.delete_folder("staging")
    assert gcs.names() == ["team/corpus-2/staging/part", "team/corpus/staging-other/part"]


def test_a_corpus_can_be_a_whole_bucket(gcs):
    Bucket(gcs.url).write("a/b", b"x")
    assert (gcs.names(), list(Bucket(gcs.url).keys("")), Bucket(gcs.url).folders("")) == (
        ["a/b"],
        ["a/b"],
        ["a"],
    )


def test_reading_one_row_group_fetches_little_else(bucket, gcs):
    rows = [random.Random(number).randbytes(50_000) for number in range(40)]
    pq.write_table(pa.table({"data": rows}), file := io.BytesIO(), row_group_size=1)
    bucket.write("part", file.getvalue())
    gcs.heal()
    assert pq.ParquetFile(bucket.open("part")).read_row_group(7)["data"].to_pylist() == [rows[7]]
    assert sum(request["size"] for request in gcs.requests()) < len(file.getvalue()) / 10


def test_a_small_part_is_one_download_however_many_columns_it_has(bucket, gcs):
    table = pa.table({f"column {number}": [number] * 10 for number in range(20)})
    pq.write_table(table, file := io.BytesIO(), row_group_size=2)
    bucket.write("part", file.getvalue())
    assert pq.ParquetFile(bucket.open("part"), pre_buffer=False).read(use_threads=False) == table
    assert sum("/download/" in request["line"] for request in gcs.requests()) == 1


def test_a_part_deleted_under_its_reader_is_file_not_found(bucket):
    pq.write_table(pa.table({"data": [random.Random(1).randbytes(200_000)]}), file := io.BytesIO())
    bucket.write("part", file.getvalue())
    part = pq.ParquetFile(bucket.open("part"))
    bucket.delete("part")
    with pytest.raises(FileNotFoundError):
        part.read()


@pytest.mark.parametrize("fault", [429, 503, LOST_REPLY, CUT_REPLY])
def test_every_operation_rides_out_a_passing_fault(bucket, gcs, fault):
    data = random.Random(1).randbytes(100_000)
    gcs.fail("/o", fault, times=1000, every=2)
    with bucket.hold("staging/run"), bucket.turn():
        bucket.write("staging/run/part", data)
        bucket.move("staging/run/part", "documents/part")
        assert bucket.is_held("staging/run")
    assert list(bucket.keys("")) == ["documents/part"]
    assert bucket.read("documents/part") == data
    assert bucket.open("documents/part").read_at(50_000, 10) == data[10:50_010]
    bucket.delete("documents/part")
    assert gcs.names() == []
    assert len(faults_met(gcs)) >= 10


@pytest.mark.parametrize(("status", "kind"), [(403, PermissionError), (400, OSError)])
def test_a_refused_upload_is_an_os_error_without_content(bucket, gcs, status, kind):
    gcs.fail("POST /upload", status)
    with pytest.raises(kind, match=str(status)) as raised:
        bucket.write("part", b"private words")
    assert "private" not in repr([raised.value, raised.value.__context__])
    assert gcs.names() == []


def test_a_move_that_another_writer_has_made_does_nothing(bucket):
    bucket.write("staged", b"data")
    bucket.move("staged", "final")
    bucket.move("staged", "final")
    assert (list(bucket.keys("")), bucket.read("final")) == (["final"], b"data")


def test_a_folder_is_held_until_its_last_holder_leaves(bucket, gcs, tmp_path):
    with bucket.hold("staging/run"):
        with Bucket(bucket.url).hold("staging/run"):
            assert not bucket.is_held("staging")
        assert bucket.is_held("staging/run")
    assert not bucket.is_held("staging/run")
    assert (gcs.names(), list(tmp_path.iterdir())) == ([], [])


def test_on_one_machine_a_holder_counts_however_silent_and_not_once_killed(bucket, gcs, tmp_path):
    with holder(bucket, tmp_path) as process:
        age_leases(gcs, 2 * gcs_leases.LEASE_SECONDS)
        assert bucket.is_held("staging/run")
        age_leases(gcs, 0)
        process.kill()
    assert not bucket.is_held("staging/run")
    assert (gcs.names(), list(tmp_path.iterdir())) == ([], [])


def test_a_holder_killed_elsewhere_counts_until_its_lease_runs_out(
    bucket, gcs, tmp_path_factory, monkeypatch
):
    with holder(bucket, tmp_path_factory.mktemp("elsewhere")) as process:
        process.kill()
    age_leases(gcs, gcs_leases.LEASE_SECONDS - 100)
    with bucket.turn():
        assert bucket.is_held("staging/run")
    with monkeypatch.context() as fast_clock:
        fast_clock.setattr(time, "time", lambda now=time.time: now() + 86_400)
        assert bucket.is_held("staging/run")
    age_leases(gcs, gcs_leases.LEASE_SECONDS + 1)
    assert not bucket.is_held("staging/run")


def test_a_holder_renews_its_lease(bucket, gcs, tmp_path, monkeypatch):
    monkeypatch.setattr(gcs_leases, "_RENEWAL_SECONDS", 0.02)
    with bucket.hold("staging/run"):
        next(tmp_path.iterdir()).unlink()
        age_leases(gcs, 2 * gcs_leases.LEASE_SECONDS)
        gcs.heal()
        while not any(request["line"].startswith("PATCH") for request in gcs.requests()):
            time.sleep(0.01)
        assert Bucket(bucket.url).is_held("staging/run")


def test_a_writer_that_was_taken_for_dead_does_not_commit(bucket, gcs, monkeypatch):
    with bucket.hold("staging/run"):
        gcs.delete(*gcs.names())
        monkeypatch.setattr(time, "time", lambda now=time.time: now() + gcs_leases.LEASE_SECONDS)
        with pytest.raises(OSError, match="Run it again"):
            bucket.create("log/1", b"manifest", "staging/run")
    assert gcs.names() == []


def test_writers_take_turns(bucket, gcs):
    order = []

    def second_writer():
        with Bucket(bucket.url).turn():
            order.append("second")

    waiting = threading.Thread(target=second_writer)
    with bucket.turn():
        gcs.heal()
        waiting.start()
        while waiting.is_alive() and sum("prefix=" in request["line"] for request in gcs.requests()) < 3:
            time.sleep(0.01)
        order.append("first")
    waiting.join()
    assert order == ["first", "second"]


def test_retention_is_none_only_when_deleting_is_final(bucket, gcs):
    assert bucket.retention() is None
    gcs.configure(softDeletePolicy={"retentionDurationSeconds": str(7 * 86_400)})
    until = datetime.fromisoformat(re.search("soft delete .* until (.*) UTC", bucket.retention())[1] + "Z")
    assert abs(until - datetime.now(UTC) - timedelta(days=7)) < timedelta(hours=1)
    gcs.configure(versioning={"enabled": True})
    assert re.search("versioning .* noncurrent .* 7 days", bucket.retention())
    gcs.fail(f"GET /storage/v1/b/{gcs.name}[?]", 403, times=10)
    assert "storage.buckets.get" in bucket.retention()
