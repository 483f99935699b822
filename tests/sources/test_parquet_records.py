import datetime
import decimal
import random
import uuid
from itertools import pairwise

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bytecite.policy import TextIngestPolicy
from bytecite.schemas.sources import BATCH_BYTES
from bytecite.sources import options
from bytecite.sources.files import describe
from bytecite.sources.pieces import split
from tests.sources.reading import batches_of, outcomes, rows_of, saved


def written(tmp_path, columns, name="a.parquet", **settings):
    pq.write_table(pa.table(columns), tmp_path / name, **settings)
    return tmp_path / name


@pytest.mark.parametrize("use_dictionary", [True, False])
@pytest.mark.parametrize(
    "kind",
    [pa.string(), pa.large_string(), pa.string_view(), pa.binary(), pa.dictionary(pa.int8(), pa.string())],
)
def test_each_row_is_a_source_and_a_bad_row_is_rejected_alone(tmp_path, kind, use_dictionary):
    texts = pa.array(["é", None, "", "too long", "é"]).cast(kind)
    columns = {"body": texts, "key": [1, 2, None, 4, 5], "tag": ["a", "b", None, "d", ""]}
    path = written(tmp_path, columns, "A.PARQUET", use_dictionary=use_dictionary)
    choices = {"text_field": "body", "id_field": "key", "keep_fields": ("tag", "absent")}
    rows = rows_of(path, policy=TextIngestPolicy(max_input_bytes=5), **choices)
    assert outcomes(rows) == ["é".encode(), "InvalidRecord", b"", "InputTooLarge", "é".encode()]
    assert [(row["line"], row["record"], row["fields"]) for row in rows] == [
        (1, "1", [("tag", "a")]),
        (2, "2", None),
        (3, None, None),
        (4, "4", None),
        (5, "5", [("tag", "")]),
    ]


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pa.array([True]), "true"),
        (pa.array([2.0]), "2.0"),
        (pa.array([float("nan")]), None),
        (pa.array([None]), None),
        (pa.array([decimal.Decimal("1.50")]), "1.50"),
        (pa.array([datetime.date(2024, 2, 1)]), "2024-02-01"),
        (pa.array([[1]], pa.list_(pa.timestamp("ns"))), '["1970-01-01 00:00:00.000000001"]'),
        (pa.array([{"a": ["é", None], "b": 1}]), '{"a": ["é", null], "b": 1}'),
        (pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int8())), '[["k", 1]]'),
        (pa.array([uuid.UUID(int=1).bytes], pa.uuid()), str(uuid.UUID(int=1))),
        (pa.array([b"\xff\x01"]), "ff01"),
        (pa.array([b"\xff\x01"]).view(pa.string()), "ff01"),
        (pa.array(["a"]).dictionary_encode(), "a"),
    ],
)
def test_a_column_of_any_type_can_be_an_id_or_a_kept_field(tmp_path, column, expected):
    (row,) = rows_of(written(tmp_path, {"text": ["a"], "id": column}), keep_fields=("id",))
    assert (row["record"], row["fields"]) == (expected, expected and [("id", expected)])


@pytest.mark.parametrize("piece_bytes", [1, 2000, 10**9])
def test_pieces_tile_the_file_and_give_each_row_once(tmp_path, piece_bytes):
    texts = [f"text {number}" for number in range(1000)]
    path = written(tmp_path, {"text": texts}, row_group_size=37)
    pieces = split(describe(str(path)), piece_bytes)
    assert (pieces[0].start, pieces[-1].end) == (0, path.stat().st_size)
    assert all(one.start < one.end == other.start for one, other in pairwise(pieces))
    assert (len(pieces) > 5) == (piece_bytes < 10**9)
    assert [(row["line"], row["source"].decode()) for row in rows_of(path, piece_bytes)] == list(
        enumerate(texts, 1)
    )


def test_a_small_file_that_stands_for_much_text_is_read_in_bounded_memory(tmp_path):
    texts = pa.DictionaryArray.from_arrays([0] * 300, ["x" * 1_000_000])
    before, rows = pa.total_allocated_bytes(), 0
    for batch in batches_of(written(tmp_path, {"text": texts}, store_schema=False)):
        assert pa.total_allocated_bytes() - before < 8 * BATCH_BYTES
        rows += batch["error_code"].null_count
    assert rows == 300


def test_a_row_group_of_oversized_rows_is_refused_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(options, "_OTHER_FIELDS_BYTES", 0)
    path = written(tmp_path, {"text": ["a", "x" * 10_000, "b"]}, row_group_size=1)
    rows = rows_of(path, policy=TextIngestPolicy(max_input_bytes=100))
    assert outcomes(rows) == [b"a", "InputTooLarge", b"b"]
    assert "record is over" in rows[1]["error_message"]


def test_a_damaged_row_group_loses_only_its_own_rows(tmp_path):
    settings = {
        "row_group_size": 1,
        "compression": "none",
        "write_page_checksum": True,
        "write_statistics": False,
    }
    path = written(tmp_path, {"text": ["first", "second", "third"]}, **settings)
    rows = rows_of(saved(path, path.read_bytes().replace(b"second", b"secand")))
    assert [row["line"] for row in rows] == [1, 2, 3]
    assert outcomes(rows) == [b"first", "InvalidRecord", b"third"]


def test_random_damage_never_raises(tmp_path):
    columns = {"id": range(20), "text": [f"text {n}" for n in range(20)], "tag": [{"a": ["b"]}] * 20}
    data, rng = written(tmp_path, columns, row_group_size=10).read_bytes(), random.Random(1)
    for number in range(300):
        at = rng.randrange(len(data))
        saved(tmp_path / f"{number}.parquet", data[:at] + rng.randbytes(1) + data[at + 1 :])
    assert {row["error_code"] for row in rows_of(tmp_path, 100, keep_fields=("tag",))} == {
        None,
        "InvalidRecord",
    }


@pytest.mark.parametrize(
    ("columns", "words"),
    [({"body": ["a", "b"]}, "--text-field"), ({"text": [1, 2]}, "not a column of strings")],
)
def test_a_file_without_the_text_column_is_one_reject(tmp_path, columns, words):
    (row,) = rows_of(written(tmp_path, columns, row_group_size=1), piece_bytes=1)
    assert (row["error_code"], row["line"], words in row["error_message"]) == ("InvalidRecord", None, True)


@pytest.mark.parametrize("data", [b"", b"PAR1", b"private words, in a file that is not Parquet"])
def test_a_file_that_is_not_parquet_is_one_reject(tmp_path, data):
    (row,) = rows_of(saved(tmp_path / "a.parquet", data), piece_bytes=1)
    assert (row["error_code"], "not a Parquet file" in row["error_message"]) == ("InvalidRecord", True)


def test_an_empty_table_has_no_rows_and_a_null_column_has_only_rejects(tmp_path):
    assert rows_of(written(tmp_path, {"text": pa.array([], pa.string())})) == []
    for kind in (pa.null(), pa.string()):
        assert outcomes(rows_of(written(tmp_path, {"text": pa.nulls(2, kind)}))) == ["InvalidRecord"] * 2
