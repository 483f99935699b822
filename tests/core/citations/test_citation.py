import json
import pickle
import random

import pytest

import bytecite
from bytecite import IngestError, NormalizedSpan, SourceSpan
from bytecite.citations.citation import Citation
from tests import hostile

SOURCE = "\ufeff🪢 North shed\r\nLock the cafe\u0301.\r\n\r\nSouth shed\r\nLock the gate.".encode()


@pytest.fixture
def document():
    return bytecite.ingest(SOURCE)


def cited(document, words, number=0, **options):
    return document.cite(document.find_quote(words)[number].normalized, **options)


def test_a_citation_resolves_to_text_and_source_bytes(document):
    assert document.resolve(cited(document, "café")) == ("café", NormalizedSpan(25, 30), SourceSpan(29, 35))


def test_any_citation_survives_json_selectors_and_pickling():
    rng = random.Random(5)
    for document in bytecite.ingest_many([f"{hostile.text(rng)}.".encode() for _ in range(400)]):
        span = document.convert(*sorted(rng.sample(range(document.scalars + 1), 2)), "scalar", "byte")
        citation = document.cite(NormalizedSpan(*span), quote=rng.random() < 0.7)
        assert Citation.from_json(citation.to_json()) == citation
        assert document.from_selectors(json.dumps(document.to_selectors(citation))) == citation
        assert pickle.loads(pickle.dumps(citation)) == citation


def test_selectors_count_scalars_of_the_text_and_bytes_of_the_source(document):
    citation = cited(document, "café")
    quote, position, data = selectors = document.to_selectors(citation)["selector"]
    assert (quote["type"], quote["exact"], quote["prefix"][-4:]) == ("TextQuoteSelector", "café", "the ")
    assert position == {"type": "TextPositionSelector", "start": 22, "end": 26}
    assert data == {"type": "DataPositionSelector", "start": 29, "end": 35}
    assert {document.from_selectors(one).normalized for one in selectors} == {citation.normalized}


def test_another_tools_annotation_is_read(document):
    selectors = [
        {"type": "RangeSelector"},
        {"type": "TextQuoteSelector", "exact": "Lock", "suffix": " the gate"},
    ]
    annotation = {"type": "Annotation", "target": [{"source": "file:///notes.txt", "selector": selectors}]}
    assert document.from_selectors(annotation) == cited(document, "Lock", 1)


QUOTE = {"type": "TextQuoteSelector", "exact": "Lock"}


@pytest.mark.parametrize(
    ("selectors", "message"),
    [
        (QUOTE, "occurs 2 times"),
        (QUOTE | {"exact": "Unlock"}, "not in this document"),
        ([QUOTE, {"type": "TextPositionSelector", "start": 0, "end": 4}], "not at the given position"),
        ([QUOTE, {"type": "DataPositionSelector", "start": 3, "end": 7}], "other text"),
        ({"type": "DataPositionSelector", "start": 0, "end": 3}, "no text"),
        ({"type": "TextPositionSelector", "start": "0", "end": 4}, "integers"),
        (QUOTE | {"refinedBy": QUOTE}, "refinedBy"),
        ({"target": []}, "0 targets"),
        ({"type": "CssSelector"}, "none of"),
    ],
)
def test_selectors_that_do_not_name_one_span_are_refused(document, selectors, message):
    with pytest.raises(IngestError, match=message):
        document.from_selectors(selectors)


@pytest.mark.parametrize(("source", "format"), [(SOURCE + b"\n", "text"), (SOURCE, "markdown")])
def test_other_bytes_or_another_recipe_are_an_error(document, source, format):
    other, citation = bytecite.ingest(source, format=format), cited(document, "café")
    with pytest.raises(IngestError, match="CitationMismatch"):
        other.resolve(citation)
    with pytest.raises(IngestError, match="CitationMismatch"):
        other.from_selectors(document.to_selectors(citation))


def test_a_quote_that_was_altered_is_an_error(document):
    altered = cited(document, "gate").to_json().replace('"gate"', '"safe"')
    with pytest.raises(IngestError, match="CitationMismatch"):
        document.resolve(Citation.from_json(altered))


@pytest.mark.parametrize(
    "change",
    [
        {"source_sha256": "private"},
        {"normalized": [2, 1]},
        {"normalized": [0, True]},
        {"quote": "private"},
        None,
    ],
)
def test_malformed_json_is_refused_without_its_content(document, change):
    text = json.dumps(json.loads(cited(document, "gate").to_json()) | change) if change else '{"private'
    with pytest.raises(IngestError, match="InvalidCitation") as caught:
        Citation.from_json(text)
    assert "private" not in repr(caught.value) and caught.value.__context__ is None


def test_content_is_in_no_repr_and_in_no_citation_without_a_quote(document):
    assert "gate" not in repr(cited(document, "gate")) + cited(document, "gate", quote=False).to_json()


@pytest.mark.parametrize(
    ("revision", "status", "starts"),
    [
        ("One. The cat sat. Two.\n", "unchanged", [9]),
        ("One. The cat ran off.", "unchanged", [9]),
        ("Zero. One. The\ncat sat. Two.", "moved", [15]),
        ("A cat. One. The cat sat. Two.", "moved", [16]),
        ("A cat. My cat sat. Two.", "moved", [10]),
        ("A cat.", "moved", [2]),
        ("One. The cat sat. Two. One. The cat sat. Two.", "ambiguous", [9, 32]),
        ("A cat and a cat.", "ambiguous", [2, 12]),
        ("One. The dog sat. Two.", "gone", []),
        ("One. The cats concatenate.", "gone", []),
    ],
)
def test_reanchoring_says_what_became_of_a_passage(revision, status, starts):
    newer = bytecite.ingest(revision.encode())
    answer = newer.reanchor(cited(bytecite.ingest(b"One. The cat sat. Two."), "cat"))
    assert answer.status == status
    assert [newer.resolve(one).normalized.start for one in answer.candidates] == starts


def test_a_citation_is_unchanged_in_its_own_revision_even_among_copies():
    document = bytecite.ingest(b"ab " * 100)
    citation = cited(document, "ab", 50, quote=False)
    assert document.reanchor(citation) == ("unchanged", [citation])
    with pytest.raises(IngestError, match="needs a quote"):
        bytecite.ingest(b"ab").reanchor(citation)


def test_another_copy_is_not_taken_for_a_passage_that_was_deleted(document):
    citation = Citation.from_json(cited(document, "Lock the", 1).to_json())
    answer = bytecite.ingest(SOURCE[: SOURCE.index(b"South")]).reanchor(citation)
    assert (answer.status, len(answer.candidates)) == ("ambiguous", 1)
