import random

import pytest

import bytecite
from bytecite.columns.texts import Texts
from bytecite.sentences.splitting import find_sentences
from tests import hostile

ENGLISH = [
    "The committee counted the votes and there were only 12.",
    "Members then left the building together.",
]
GERMAN = [
    "Die Sitzung wurde am 12. Oktober wegen des schlechten Wetters verschoben.",
    "Niemand war darüber froh.",
]


def sentences(doc, language=None):
    return [doc.normalized_slice(span) for span in doc.sentences(language)]


def test_each_range_follows_its_detected_language():
    doc = bytecite.ingest(f"{' '.join(ENGLISH)}\n\n{' '.join(GERMAN)}".encode())
    assert sentences(doc) == ENGLISH + GERMAN


def test_a_given_language_overrides_the_detector():
    assert len(bytecite.ingest(" ".join(GERMAN).encode()).sentences("en")) == 3


def test_a_change_of_language_is_no_boundary():
    text = "The sign on the door of the old station said что поезда здесь больше никогда не останавливаются."
    assert sentences(bytecite.ingest(text.encode())) == [text]


def test_sentences_are_cited_in_source_bytes():
    source = "\ufeffCafe\u0301 one.\r\nCafe\u0301\r\ntwo.".encode()
    doc = bytecite.ingest(source)
    covers = [source[slice(*doc.original_cover_for(span))].decode() for span in doc.sentences("en")]
    assert covers == ["Cafe\u0301 one.", "Cafe\u0301\r\ntwo."]


def test_the_items_of_a_page_are_sentences():
    doc = bytecite.ingest(
        b"<li>Home<li>About us<table><td>Tea<td>2</table>One line<br>goes on.", format="html"
    )
    assert sentences(doc, "en") == ["Home", "About us", "Tea", "2", "One line\ngoes on."]


@pytest.mark.parametrize("language", ["en", None])
def test_a_batch_splits_as_its_documents_do_alone(language):
    rng = random.Random(6)
    texts = [
        b"",
        b"12. 13",
        b" \n",
        *(f"{hostile.text(rng)}. A {hostile.text(rng)}".encode() for _ in range(200)),
        b"",
    ]
    together = find_sentences(Texts.of(texts), language)
    for row, text in enumerate(texts):
        assert (
            together.document(row).tolist() == find_sentences(Texts.of([text]), language).document(0).tolist()
        )


def test_a_document_splits_as_its_text_does():
    doc = bytecite.ingest("Žluťoučký 🐎 běží. Dr. Novák ne.\n\n中文。好".encode())
    assert sentences(doc, "cs") == [span.sent for span in bytecite.segment(doc.text, "cs")]
