import random

import numpy as np
import pytest
import regex

import bytecite
from bytecite import IngestError
from bytecite.citations.units import UNITS
from tests import hostile
from tests.needs import cases


@pytest.mark.parametrize("case", cases("convert"))
def test_shared_cases(case):
    document, args = bytecite.ingest(bytes.fromhex(case["source_hex"])), case["args"]
    assert document.convert(*args["span"], args["from_unit"], args["to_unit"]) == tuple(
        case["expect"]["span"]
    )


def counted(text):
    """Each scalar edge in every unit. It has no grapheme number inside a cluster."""
    clusters = {found.end(): number for number, found in enumerate(regex.finditer(r"\X", text), 1)} | {0: 0}
    for index in range(len(text) + 1):
        head = text[:index]
        sizes = len(head.encode()), index, len(head.encode("utf-16-le")) // 2, clusters.get(index)
        yield dict(zip(UNITS, sizes, strict=True))


def test_every_offset_converts_as_counting_does_or_is_refused():
    rng = random.Random(8)
    for document in bytecite.ingest_many([f"{hostile.text(rng)}\u0301".encode() for _ in range(150)]):
        edges = list(counted(document.text))
        for given in UNITS:
            by_offset = {edge[given]: edge for edge in edges}
            for offset in range(edges[-1][given] + 2):
                wanted = rng.choice(UNITS)
                expected = by_offset.get(offset, {}).get(wanted)
                if expected is None:
                    with pytest.raises(IngestError, match=given):
                        document.convert(0, offset, given, wanted)
                else:
                    assert document.convert(0, offset, given, wanted) == (0, expected)


def test_grapheme_counts_agree_with_the_boundary():
    rng = random.Random(9)
    for document in bytecite.ingest_many([f"{hostile.text(rng)}.".encode() for _ in range(3000)]):
        assert document.convert(0, document.scalars, "scalar", "grapheme") == (0, document.graphemes)


@pytest.mark.timeout(60)
def test_a_long_run_of_flags_takes_linear_time():
    document = bytecite.ingest(("🇸🇪" * 300_000 + "🇸x").encode())
    assert document.convert(299_999, 300_001, "grapheme", "byte") == (2_399_992, 2_400_004)


@pytest.mark.parametrize("span", [(-1, 2), (3, 2), (0, 99), (0.0, 1), (False, True), ("0", "1"), (0, 10**30)])
def test_what_is_not_a_range_of_the_text_is_refused(span):
    with pytest.raises(IngestError) as caught:
        bytecite.ingest("café".encode()).convert(*span, "scalar", "byte")
    assert caught.value.code == "InvalidNormalizedSpan"


def test_numpy_integers_are_offsets():
    assert bytecite.ingest("café".encode()).convert(np.int32(3), np.uint64(4), "utf16", "byte") == (3, 5)


def test_an_unknown_unit_is_told_the_known_ones():
    with pytest.raises(IngestError, match="byte, scalar, utf16, grapheme"):
        bytecite.ingest(b"a").convert(0, 1, "byte", "char")
