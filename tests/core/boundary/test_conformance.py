"""Unicode's own test files, and the constants that the kernels assume of its data."""

import itertools
import time

import numba
import pytest
import regex
import unicodedata2

import bytecite
from bytecite.boundary import clusters, structure
from bytecite.boundary.graphemes import Graphemes
from bytecite.boundary.unicode_tables import unicode_tables
from bytecite.columns.texts import Texts
from bytecite.kernels.simd import load_block
from bytecite.recipe import UNICODE_VERSION

SCALARS = [chr(code) for code in range(1, 0x110000) if not 0xD800 <= code <= 0xDFFF]


def rows(data_folder, name):
    lines = (data_folder / "unicode" / f"{name}-{UNICODE_VERSION}.txt").read_text().split("\n")
    return [row for line in lines if (row := line.partition("#")[0].strip()) and row[0] != "@"]


def spelled(codes):
    return "".join(chr(int(code, 16)) for code in codes.split())


def normalized(texts):
    return bytecite.ingest_many([text.encode() for text in texts]).to_arrow()["text"].to_pylist()


def test_normalization_test(data_folder):
    table = [[*map(spelled, row.split(";")[:5])] for row in rows(data_folder, "NormalizationTest")]
    assert len(table) > 20_000
    columns = [*zip(*table, strict=True)]
    for column, expected in enumerate([1, 1, 1, 3, 3]):
        assert normalized(columns[column]) == list(columns[expected])
    listed = {"\r", *columns[0]}
    others = [f"|{scalar}" for scalar in SCALARS if scalar not in listed]
    assert normalized(others) == others


def test_grapheme_break_test(data_folder):
    table = rows(data_folder, "GraphemeBreakTest")
    assert len(table) > 800
    for row in table:
        pieces = [
            spelled(piece.replace("\u00d7", " ")).encode() for piece in row.strip("\u00f7").split("\u00f7")
        ]
        data, expected = b"".join(pieces), [0, *itertools.accumulate(map(len, pieces))]
        words = clusters.find_clusters(Texts.of([data])).edges.tolist()
        assert [at for at in range(len(data) + 1) if words[at >> 6] >> (at & 63) & 1] == expected, row
        if b"\r\n" not in data:  # `Graphemes` reads normalized text
            starts = [at for at, byte in enumerate(data + b" ") if byte & 0xC0 != 0x80]
            assert list(filter(Graphemes(data).is_edge, starts)) == expected, row


@numba.njit
def is_passed_over(data, offsets):
    return [
        (clusters._plain_by_lead(load_block(data, at)) | clusters._plain_by_three_bytes(data, at)) & 1
        for at in offsets[:-1]
    ]


def test_scalars_that_the_scan_passes_over_never_join_or_change():
    plain = "".join(itertools.compress(SCALARS, is_passed_over(*Texts.of([s.encode() for s in SCALARS]))))
    assert {*"éж中かカ“—"} <= {*plain}
    assert {unicode_tables().classes[ord(scalar)] for scalar in plain} == {unicode_tables().classes[ord("a")]}
    inert = r"(?V1)[\p{GCB=Other}&&\p{NFC_QC=Y}&&\p{ccc=0}&&\p{InCB=None}&&\P{Extended_Pictographic}]+"
    assert regex.fullmatch(inert, plain)
    assert unicodedata2.normalize("NFC", plain) == plain


def test_white_space_has_only_the_leads_that_the_line_scan_looks_for():
    leads = {space.encode()[0] for space in regex.findall(r"\p{White_Space}", "".join(SCALARS))}
    low, high = structure.SPACE_LEADS
    assert leads == {*range(0x09, 0x0E), 0x20, structure.SPACE_LEAD, *range(low, high + 1)}


@pytest.mark.parametrize(
    "unit",
    ["\U0001f1e6", "a" + "\u0301\u0323" * 1000, "\u0301", "\r", "\U0001f600\u200d" * 500 + " "],
    ids=["flags", "long clusters", "one endless cluster", "returns", "joined emoji"],
)
def test_long_runs_take_linear_time(unit):
    def seconds(size):
        source, began = unit.encode() * (size // len(unit.encode())), time.process_time()
        doc = bytecite.ingest_many([source])[0]
        if isinstance(doc, bytecite.TextDocument):
            for at in range(0, len(doc.text) - 1, len(doc.text) // 20):
                doc.original_cover_for(bytecite.NormalizedSpan(*doc.convert(at, at + 1, "scalar", "byte")))
        return time.process_time() - began

    seconds(20_000)
    # Quadratic work would make this 256 times.
    assert min(seconds(960_000) for _ in range(2)) < 64 * seconds(60_000) + 0.05
