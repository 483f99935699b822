import gzip
import json
import random
import threading
import tracemalloc
from itertools import pairwise

import pytest

from bytecite.policy import TextIngestPolicy
from bytecite.schemas.sources import BATCH_BYTES, BATCH_ROWS
from bytecite.sources import chunks, json_lines, options
from bytecite.sources.chunks import zstd
from bytecite.sources.files import describe
from bytecite.sources.options import ReadOptions
from bytecite.sources.pieces import split, whole
from bytecite.sources.reading import read_pieces
from tests.sources.reading import batches_of, outcomes, rows_in, rows_of, saved

PACKERS = {"": bytes, ".gz": lambda data: gzip.compress(data, 1), ".zst": zstd.compress}
SMALL = TextIngestPolicy(max_input_bytes=100)


def lines_of(texts):
    return b"".join(json.dumps({"id": n, "text": text}).encode() + b"\n" for n, text in enumerate(texts))


def noise(count, size):
    rng = random.Random(count)
    return [rng.randbytes(size // 2).hex() for _ in range(count)]


@pytest.mark.parametrize("name", ["a.jsonl", "A.NDJSON", "a.html.jsonl.gz", "a.JSONL.ZST"])
def test_a_record_has_its_place_whatever_the_file_looks_like(tmp_path, name):
    data = '\ufeff{"id":"x","text":"one"}\r\n\r\n \t\nbad\n\ufeff{"text":"two\u2028","url":"u"}'.encode()
    path = saved(tmp_path / name, PACKERS.get(name[name.rindex(".") :].lower(), bytes)(data))
    rows = rows_of(path, keep_fields=("url",))
    assert outcomes(rows) == [b"one", "InvalidRecord", "two\u2028".encode()]
    assert [(row["line"], row["record"], row["fields"]) for row in rows] == [
        (1, "x", None),
        (4, None, None),
        (5, None, [("url", "u")]),
    ]
    assert {(row["uri"], row["format"]) for row in rows} == {(str(path), "text")}
    assert [row["offsets_in"] for row in rows] == [
        "field",
        "inflated" if "z" in name.lower() else "file",
        "field",
    ]
    assert rows[1]["error_offset"] == data.index(b"bad")


@pytest.mark.parametrize("seed", range(12))
def test_rows_do_not_depend_on_where_pieces_and_chunks_end(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(options, "_OTHER_FIELDS_BYTES", 0)
    rng, longest = random.Random(seed), ReadOptions(policy=SMALL).max_record_bytes
    kinds = {
        b'{"text":"a"}': b"a",
        b'{"text":"b"}'.ljust(longest): b"b",
        b'{"text":"c"}'.rjust(longest + 1): "InputTooLarge",
        b'{"text":"d"}'.rjust(3 * longest): "InputTooLarge",
        b"bad": "InvalidRecord",
        b"\r": None,
        b"": None,
    }
    lines = rng.choices(list(kinds), k=60)
    expected, offset = [], 0
    for number, line in enumerate(lines, 1):
        if kinds[line]:
            expected.append((number, kinds[line], offset if isinstance(kinds[line], str) else None))
        offset += len(line) + 1
    for module in (chunks, json_lines):
        monkeypatch.setattr(module, "BATCH_BYTES", rng.choice([1, 7, 300, 5000]))
    path = saved(tmp_path / "a.jsonl", b"\n".join(lines))
    for piece_bytes in (1, 500, 10**6):
        pieces = split(describe(str(path)), piece_bytes)
        assert (pieces[0].start, pieces[-1].end) == (0, path.stat().st_size)
        assert all(one.start < one.end == other.start for one, other in pairwise(pieces))
        assert (len(pieces) > 5) == (piece_bytes < 10**6)
        rows = rows_in(read_pieces(pieces, ReadOptions(policy=SMALL)))
        assert [
            (row["line"], row["error_code"] or row["source"], row["error_offset"]) for row in rows
        ] == expected


@pytest.mark.parametrize("extension", PACKERS)
def test_a_large_file_comes_in_order_in_bounded_batches(tmp_path, extension):
    texts = [*noise(1000, 10_000), *["x"] * (2 * BATCH_ROWS)]
    batches = list(batches_of(saved(tmp_path / f"a.jsonl{extension}", PACKERS[extension](lines_of(texts)))))
    assert all(len(batch) <= BATCH_ROWS and batch.nbytes < 2 * BATCH_BYTES for batch in batches)
    assert [text.decode() for batch in batches for text in batch["source"].to_pylist()] == texts
    assert [line for batch in batches for line in batch["line"].to_pylist()] == list(range(1, len(texts) + 1))


def test_a_reader_that_stops_early_leaves_no_thread(tmp_path):
    batches = batches_of(saved(tmp_path / "a.jsonl.zst", zstd.compress(lines_of(noise(3000, 10_000)))))
    next(batches)
    assert any("inflate" in thread.name for thread in threading.enumerate())
    batches.close()
    assert not any("inflate" in thread.name for thread in threading.enumerate())


@pytest.mark.parametrize("count", [300, 3000])
@pytest.mark.parametrize("extension", [".gz", ".zst"])
def test_a_cut_file_keeps_the_records_before_the_cut(tmp_path, extension, count):
    texts = noise(count, 2000)
    packed = PACKERS[extension](lines_of(texts))
    *rows, last = rows_of(saved(tmp_path / f"a.jsonl{extension}", packed[: len(packed) // 2]))
    assert (last["error_code"], last["line"], last["record"]) == ("InvalidCompression", None, None)
    assert len(rows) > count // 2 - 70
    assert outcomes(rows) == [text.encode() for text in texts[: len(rows)]]


def test_a_huge_line_is_passed_over_in_bounded_memory(tmp_path):
    filler = zstd.compress(b"x" * (1 << 20))
    data = zstd.compress(b'{"text":"a"}\n{"text":"') + filler * 120 + zstd.compress(b'"}\n{"text":"b"}\n')
    rows_of(saved(tmp_path / "warm.jsonl", b"{}"))
    tracemalloc.start()
    rows = rows_of(saved(tmp_path / "a.jsonl.zst", data), policy=SMALL)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (outcomes(rows), [row["line"] for row in rows]) == ([b"a", "InputTooLarge", b"b"], [1, 2, 3])
    assert peak < 3 * ReadOptions(policy=SMALL).max_record_bytes


@pytest.mark.timeout(60)
@pytest.mark.parametrize("filler", [b"x", b"\n"])
def test_a_bomb_is_given_up_on(tmp_path, filler):
    bomb = zstd.compress(filler * (64 << 20)) * 256
    path = saved(tmp_path / "a.jsonl.zst", zstd.compress(b'{"text":"a"}\n') + bomb)
    assert outcomes(rows_of(path, policy=SMALL)) == [b"a", "InputTooLarge"]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_file_in_another_unicode_form_is_one_reject(tmp_path, encoding):
    path = saved(tmp_path / "a.jsonl", ("\ufeff" + '{"text":"a"}\n' * 50).encode(encoding))
    assert outcomes(rows_of(path, piece_bytes=100)) == ["InvalidRecord"]


@pytest.mark.parametrize("data", [b"", b"\n\r\n", "\ufeff".encode()])
def test_a_file_without_records_has_no_rows(tmp_path, data):
    assert rows_of(saved(tmp_path / "a.jsonl", data)) == []


def test_a_file_that_grew_since_it_was_split_is_read_to_its_new_end(tmp_path):
    path = saved(tmp_path / "a.jsonl", lines_of("abcd")[:-5])
    pieces = split(describe(str(path)), 30)
    path.write_bytes(lines_of("abcde"))
    assert outcomes(rows_in(read_pieces(pieces, ReadOptions()))) == [b"a", b"b", b"c", b"d", b"e"]


def test_a_file_rewritten_since_it_was_split_is_unreadable_and_not_bad_records(tmp_path):
    path = saved(tmp_path / "a.jsonl", lines_of("abcd"))
    pieces = split(describe(str(path)), 30)
    path.write_bytes(lines_of(["longer", "b", "c", "d"]))
    assert set(outcomes(rows_in(read_pieces(pieces, ReadOptions())))) == {"Unreadable"}


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_a_file_that_has_gone_is_one_piece_and_one_unreadable_row(tmp_path, name):
    file = describe(str(saved(tmp_path / name, lines_of("abcd"))))
    (tmp_path / name).unlink()
    assert split(file, 10) == [whole(file)]
    (row,) = rows_in(read_pieces([whole(file)], ReadOptions()))
    assert (row["uri"], row["error_code"], row["line"], row["record"]) == (file.uri, "Unreadable", None, None)
