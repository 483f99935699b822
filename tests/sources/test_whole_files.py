import gzip
import os
import random

import pytest

from bytecite.policy import TextIngestPolicy
from bytecite.schemas.sources import BATCH_BYTES
from bytecite.sources import chunks
from bytecite.sources.chunks import zstd
from bytecite.sources.files import describe
from bytecite.sources.options import ReadOptions
from bytecite.sources.pieces import whole
from bytecite.sources.reading import read_pieces
from tests.sources.reading import batches_of, outcomes, rows_in, rows_of, saved

PACKED = pytest.mark.parametrize(("extension", "pack"), [(".gz", gzip.compress), (".zst", zstd.compress)])


def test_a_name_gives_the_format_and_the_compression(tmp_path):
    files = {
        "a.HTML.GZ": gzip.compress(b"a"),
        "b.md.zst": zstd.compress(b"b"),
        "c.py": b"c",
        "gz": b"",
        "jsonl": b"e",
    }
    for name, data in files.items():
        saved(tmp_path / name, data)
    assert [(row["source"], row["format"], row["offsets_in"], row["line"]) for row in rows_of(tmp_path)] == [
        (b"a", "html", "inflated", None),
        (b"b", "markdown", "inflated", None),
        (b"c", "code:python", "file", None),
        (b"", "text", "file", None),
        (b"e", "text", "file", None),
    ]


def test_small_files_of_any_kind_share_batches_in_order(tmp_path):
    texts = [b"%d" % number * (BATCH_BYTES // 400) for number in range(100, 400)]
    for number, text in enumerate(texts):
        name, data = (".jsonl", b'{"text":"%s"}' % text) if number % 7 == 0 else (".txt", text)
        saved(tmp_path / f"{number:03}{name}", data)
    batches = list(batches_of(tmp_path))
    assert outcomes(rows_in(batches)) == texts
    assert len(batches) == 3
    assert all(batch.nbytes <= BATCH_BYTES for batch in batches)


def test_each_row_has_its_own_piece_s_encoding(tmp_path):
    pieces = [whole(describe(str(saved(tmp_path / name, b"a")))) for name in "ab"]
    rows = rows_in(read_pieces([pieces[0], pieces[1]._replace(encoding="koi8-r")], ReadOptions()))
    assert [row["encoding"] for row in rows] == [None, "koi8-r"]


@PACKED
@pytest.mark.parametrize("feed_bytes", [1, 7, 1 << 20])
def test_every_member_is_inflated_and_padding_is_ignored(tmp_path, monkeypatch, extension, pack, feed_bytes):
    monkeypatch.setattr(chunks, "_FEED_BYTES", feed_bytes)
    members = [b"first", b"", b"tick " * 500_000, random.Random(1).randbytes(500)]
    path = saved(tmp_path / f"a{extension}", b"".join(map(pack, members)) + bytes(20))
    assert outcomes(rows_of(path)) == [b"".join(members)]


@PACKED
def test_a_file_cut_anywhere_or_misnamed_is_invalid_compression(tmp_path, extension, pack):
    packed = pack(b"private words " * 20)
    broken = [
        *(packed[:cut] for cut in range(len(packed))),
        b"private words, not packed",
        packed + b"private",
    ]
    for number, data in enumerate(broken):
        saved(tmp_path / f"{number}{extension}", data)
    rows = rows_of(tmp_path)
    assert outcomes(rows) == ["InvalidCompression"] * len(broken)
    assert "private" not in repr([row | {"uri": None} for row in rows])


def test_a_flipped_bit_never_gives_other_text(tmp_path):
    text = random.Random(2).randbytes(100).hex().encode()
    packed = gzip.compress(text)
    for at in range(len(packed)):
        saved(tmp_path / f"{at}.gz", packed[:at] + bytes([packed[at] ^ 1 << at % 8]) + packed[at + 1 :])
    assert set(outcomes(rows_of(tmp_path))) == {text, "InvalidCompression"}


@pytest.mark.parametrize(
    ("extension", "pack"), [("", bytes), (".gz", gzip.compress), (".zst", zstd.compress)]
)
def test_the_size_bound_is_inclusive_and_on_the_inflated_bytes(tmp_path, extension, pack):
    for size in (5, 6):
        saved(tmp_path / f"{size}{extension}", pack(b"x" * size))
    assert outcomes(rows_of(tmp_path, policy=TextIngestPolicy(max_input_bytes=5))) == [
        b"xxxxx",
        "InputTooLarge",
    ]


@pytest.mark.timeout(30)
def test_a_terabyte_is_refused_without_being_read(tmp_path):
    saved(tmp_path / "bomb.zst", zstd.compress(bytes(128 << 20)) * 8192)
    os.truncate(saved(tmp_path / "sparse.txt", b""), 1 << 40)
    assert outcomes(rows_of(tmp_path)) == ["InputTooLarge"] * 2


@pytest.mark.timeout(30)
def test_files_that_changed_since_they_were_listed_do_no_harm(tmp_path):
    paths = [saved(tmp_path / name, b"old") for name in ("gone", "pipe", "folder", "longer", "huge")]
    pieces = [whole(describe(str(path))) for path in paths]
    for path in paths[:3]:
        path.unlink()
    os.mkfifo(paths[1])
    paths[2].mkdir()
    paths[3].write_bytes(b"new" * 100_000)
    os.truncate(paths[4], 1 << 40)
    rows = rows_in(read_pieces(pieces, ReadOptions()))
    assert outcomes(rows) == [*["Unreadable"] * 3, b"new" * 100_000, "InputTooLarge"]
