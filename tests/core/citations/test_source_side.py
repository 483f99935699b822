import random
import re

import pytest

import bytecite
from bytecite import IngestError, NormalizedSpan, SourceSpan
from tests import hostile


def test_a_source_span_maps_to_the_clusters_whose_covers_it_touches():
    rng = random.Random(4)
    for document in bytecite.ingest_many([f"{hostile.text(rng, 30)}.".encode() for _ in range(200)]):
        clusters = [document.convert(at, at + 1, "grapheme", "byte") for at in range(document.graphemes)]
        covers = [document.original_cover_for(NormalizedSpan(*cluster)) for cluster in clusters]
        edges = [at for at, byte in enumerate(document.source + b".") if byte & 0xC0 != 0x80]
        for _ in range(10):
            start, end = sorted(rng.sample(edges, 2))
            touched = [
                one
                for one, cover in zip(clusters, covers, strict=True)
                if cover.start < end and start < cover.end
            ]
            expected = NormalizedSpan(touched[0][0], touched[-1][1]) if touched else None
            assert document.normalized_span_for(SourceSpan(start, end)) == expected


def test_markup_maps_to_nothing_and_a_reference_to_its_character():
    document = bytecite.ingest(b"<p>a <b>caf&eacute;</b></p>", format="html")
    assert document.normalized_span_for(SourceSpan(5, 8)) is None
    assert document.normalized_slice(document.normalized_span_for(SourceSpan(5, 13))) == "café"


@pytest.mark.parametrize(
    ("text", "codec", "label"),
    [
        ("\ufeffab\r\nc😀é\rd\u2028e\n\nf", "utf-8", None),
        ("\ufeffab\r\nc😀\ufffd\rd\u0a0de\n\nf", "utf-16-be", "declared"),
        ("\ufeffab\r\nc😀é\rd\u0a0de\n\nf", "utf-32-le", "utf-32"),
        ("ab\r\nc港のｱ\rd表e\n\nf", "shift_jis", "shift_jis"),
        ("ab\r\nc€é\rde\n\nf", "cp1252", "latin1"),
    ],
)
def test_every_offset_has_an_editors_line_and_column_or_is_refused(text, codec, label):
    document = bytecite.ingest(text.encode(codec), encoding=label)
    heads = {len(text[:index].encode(codec)): text[:index] for index in range(len(text) + 1)}
    for offset in range(len(document.source) + 2):
        if offset not in heads:
            with pytest.raises(IngestError, match=r"InvalidSourceSpan.*byte"):
                document.source_position(offset)
        elif heads[offset][-3:] != "ab\r":
            lines = re.split("\r\n|\r|\n", heads[offset].removeprefix("\ufeff"))
            assert document.source_position(offset) == (len(lines), len(lines[-1]) + 1)
    for index in range(document.graphemes):
        span = NormalizedSpan(*document.convert(index, index + 1, "grapheme", "byte"))
        assert document.normalized_span_for(document.original_cover_for(span)) == span


@pytest.mark.parametrize("span", [SourceSpan(1, 1), SourceSpan(0, 4), SourceSpan(0, 6), NormalizedSpan(0, 1)])
def test_what_is_not_a_source_span_is_refused(span):
    with pytest.raises(IngestError, match="InvalidSourceSpan"):
        bytecite.ingest("café".encode()).normalized_span_for(span)
