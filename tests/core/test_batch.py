import hashlib
import random
import traceback

import pyarrow as pa
import pytest

import bytecite
from bytecite import IngestError, TextIngestPolicy
from bytecite.boundary import digests
from tests import hostile
from tests.needs import cases

BOM = b"\xef\xbb\xbf"


def rejection(source, policy=None, **options):
    with pytest.raises(IngestError) as caught:
        bytecite.ingest(source, policy or TextIngestPolicy(), **options)
    return caught.value


@pytest.mark.parametrize(
    ("source", "bounds", "code", "offset"),
    [
        (b"\xff\xfeab", {"max_input_bytes": 3}, "InputTooLarge", None),
        (b"", {}, "EmptyText", None),
        (BOM, {}, "EmptyText", None),
        (BOM + b"\xff", {"allow_utf8_bom": False}, "Utf8BomForbidden", 0),
        (b"\xfe\xff\0a", {}, "UnsupportedBom", 0),
        (b"\0\0\xfe\xff", {}, "UnsupportedBom", 0),
        (BOM + b"\0a\xc3", {}, "InvalidUtf8", 5),
        (BOM + b"a\r\n\0", {}, "DisallowedNul", 6),
        (BOM + b"a\r\nx" + "\u0301".encode() * 2048, {"max_output_bytes": 9}, "ClusterTooLarge", 6),
        ("\u0958\n\n".encode(), {"max_output_bytes": 7, "max_lines": 1}, "OutputTooLarge", None),
        (b"a\r\rb", {"max_lines": 2, "max_blocks": 1}, "TooManyLines", None),
        (b"a\r\rb", {"max_blocks": 1}, "TooManyBlocks", None),
    ],
)
def test_the_first_broken_rule_names_the_error(source, bounds, code, offset):
    policy = TextIngestPolicy(**bounds)
    error = rejection(source, policy)
    assert (error.code, error.offset) == (code, offset)
    before, outcome, after = bytecite.ingest_many([b"a", source, b"b\r\n"], policy)
    assert (before.text, outcome, after.text) == ("a", error, "b\n")


def test_a_four_byte_mark_is_recognized_before_its_two_byte_prefix():
    assert "UTF-32LE" in str(rejection(b"\xff\xfe\0\0a\0\0\0"))


def test_bounds_are_inclusive():
    assert len(bytecite.ingest(b"a\r\n\nb\n", TextIngestPolicy(6, 5, 3, 2)).lines) == 3
    assert bytecite.ingest(("\u0436" + "\u0301" * 2047).encode()).graphemes == 1


@pytest.mark.parametrize("name", ["max_input_bytes", "max_output_bytes", "max_lines", "max_blocks"])
def test_a_bound_is_a_whole_number_from_one_to_its_ceiling(name):
    for bound in (0, -1, True, 2.0, "3", getattr(TextIngestPolicy(), name) + 1):
        assert rejection(b"a", TextIngestPolicy(**{name: bound})).code == "InvalidPolicy"


def test_only_the_large_policy_takes_more_than_eight_mebibytes():
    source = b"a" * (8 << 20) + b"b"
    assert rejection(source).code == "InputTooLarge"
    assert bytecite.ingest(source, TextIngestPolicy.large()).scalars == len(source)


@pytest.mark.parametrize("case", cases("reject"))
def test_shared_cases(case):
    error = rejection(bytes.fromhex(case["source_hex"]), encoding=case["args"].get("encoding"))
    shown = repr(error) + "".join(traceback.format_exception(error))
    found = {"code": error.code, "offset": error.offset, "leaks": case["args"]["private"] in shown}
    assert found.items() >= case["expect"].items()
    assert error.__context__ is None


def test_text_in_place_of_bytes_is_a_type_error():
    with pytest.raises(TypeError, match="bytes, not str"):
        bytecite.ingest("text")


def test_lists_and_arrow_arrays_give_the_same_table_as_single_calls():
    rng = random.Random(3)
    sources = [hostile.source(rng) for _ in range(300)]
    batch = bytecite.ingest_many(sources)
    table = batch.to_arrow()
    table.validate(full=True)
    sliced, chunked = pa.array([b"x", *sources])[1:], pa.chunked_array([sources[:9], sources[9:]])
    for items in (sliced, chunked, pa.array(sources, pa.large_binary()), map(memoryview, sources)):
        assert bytecite.ingest_many(items).to_arrow() == table
    for source, outcome, row in zip(sources, batch, table.to_pylist(), strict=True):
        assert row["source_sha256"] == hashlib.sha256(source).hexdigest()
        if isinstance(outcome, IngestError):
            assert (row["text"], row["error_code"], outcome) == (None, outcome.code, rejection(source))
        else:
            alone = bytecite.ingest(source)
            assert (row["text"], row["graphemes"], row["error_code"]) == (alone.text, alone.graphemes, None)
            assert row["segments"] == [segment._asdict() for segment in alone.offset_map]


def test_an_empty_batch_has_the_same_columns():
    assert bytecite.ingest_many([]).to_arrow().schema == bytecite.ingest_many([b"a"]).to_arrow().schema


def test_an_oversized_source_has_no_digest():
    table = bytecite.ingest_many([b"ab", b"a"], TextIngestPolicy(max_input_bytes=1)).to_arrow()
    assert table["source_sha256"].is_null().to_pylist() == [True, False]


def test_digests_are_the_same_where_python_hides_openssl(monkeypatch):
    monkeypatch.setattr(digests, "_openssl", tuple)
    assert bytecite.ingest_many([b"a", b"bc"])[1].source_sha256 == hashlib.sha256(b"bc").hexdigest()
