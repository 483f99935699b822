import gzip
import io

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bytecite.sources.files import describe
from bytecite.sources.listing import list_inputs
from bytecite.sources.options import ReadOptions
from bytecite.sources.pieces import whole
from bytecite.sources.reading import read_pieces
from tests.gcs_emulator import CUT_REPLY, LOST_REPLY, PAGE_SIZE
from tests.sources.reading import outcomes, rows_in, rows_of, saved


def files_of_every_kind():
    texts = [f"record {number}" for number in range(30)]
    lines = b"".join(b'{"text":"%s"}\n' % text.encode() for text in texts) + b"bad\n"
    pq.write_table(pa.table({"text": texts}), parquet := io.BytesIO(), row_group_size=10)
    small = {f"small/{number:02} ü#?.txt": b"%d" % number for number in range(12)}
    packed = {"b.jsonl.gz": gzip.compress(lines), "c.md.gz": gzip.compress(b"# c")}
    return {"a.jsonl": lines, "d.parquet": parquet.getvalue(), "empty": b"", **packed, **small}


@pytest.mark.parametrize("fault", [429, 503, LOST_REPLY, CUT_REPLY])
def test_objects_read_as_the_same_files_on_disk_do_despite_passing_faults(gcs, tmp_path, fault):
    for name, data in files_of_every_kind().items():
        gcs.put(name, data)
        saved(tmp_path / name, data)
    gcs.fail("GET .*/o", fault, times=8, every=3)
    expected = [row | {"uri": row["uri"].replace(str(tmp_path), gcs.url)} for row in rows_of(tmp_path)]
    assert rows_of(gcs.url, piece_bytes=200) == expected
    assert [request["fault"] for request in gcs.requests()].count(fault) == 8


@pytest.mark.parametrize("name", ["a.txt", "a.txt.gz", "a.jsonl"])
def test_a_gzip_encoded_object_is_inflated_once_and_whole(gcs, name):
    text = b"tick tock " * 1000
    gcs.put(name, gzip.compress(b'{"text":"%s"}' % text if "jsonl" in name else text), contentEncoding="gzip")
    assert outcomes(rows_of(gcs.url, piece_bytes=10)) == [text]


def test_a_replaced_object_has_a_new_fingerprint_and_is_never_read_under_the_old_one(gcs):
    gcs.put("a.txt", b"old")
    listed = describe(f"{gcs.url}/a.txt")
    gcs.put("a.txt", b"new")
    assert describe(listed.uri).fingerprint != listed.fingerprint
    assert outcomes(rows_in(read_pieces([whole(listed)], ReadOptions()))) == ["Unreadable"]


def test_a_refused_download_is_unreadable_and_loses_nothing_else(gcs):
    files = files_of_every_kind()
    for name in ("a.jsonl", "c.md.gz", "d.parquet"):
        gcs.put(name, files[name])
    gcs.put("e.txt", b"e")
    gcs.fail("GET /download.* [acd][.]", 403, times=100)
    assert outcomes(rows_of(gcs.url, piece_bytes=200)) == [*["Unreadable"] * 3, b"e"]


def test_after_a_failed_page_nothing_has_gone(gcs):
    for number in range(PAGE_SIZE + 1):
        gcs.put(f"in/{number}", b"x")
    gcs.fail("pageToken", 403)
    listing = list_inputs([f"{gcs.url}/in"])
    assert [(uri, error.code) for uri, error in listing.failures] == [(f"{gcs.url}/in", "Unreadable")]
    assert not listing.has_gone(f"{gcs.url}/in/{PAGE_SIZE}")
