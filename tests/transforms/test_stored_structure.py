"""Sentences, cleaning, HTML and legacy encodings, from the command to the tables and back."""

import random

import pytest

import bytecite
from bytecite import NormalizedSpan
from bytecite.store import Corpus
from tests.command import run
from tests.needs import FIXTURES

PROSE = (
    "\ufeffDr. Okafor paid for the cafe\u0301\r\nau lait. She left.\r\n\r\n"
    "Die Sitzung ist am 3. Oktober. Alle kommen."
)
SCANNED = "<p>Hello world! This is a <b>test</b> sen-\r\ntence, and a < b > c is well-known.</p>"
PAGE = (
    '<meta charset="Shift_JIS"><title>人権</title>\r\n<h1>第一条</h1>\r\n'
    "<p>すべての人間は、<b>生まれながら</b>にして自由である。尊厳&amp;権利について平等である。<ul><li>理性<li>良心</ul>"
)


def ingest(tmp_path, files, *flags):
    (tmp_path / "in").mkdir(exist_ok=True)
    for name, source in files.items():
        (tmp_path / "in" / name).write_bytes(source)
    run("ingest", tmp_path / "in", "--to", tmp_path / "c", *flags)
    return Corpus.open(tmp_path / "c")


def stored(corpus, table, document):
    return corpus.rows(table, [(document.source_sha256, document.recipe_id)]).to_pylist()[0]


def spans_of(members):
    return [
        tuple(member[f"{side}_{edge}"] for side in ("normalized", "source") for edge in ("start", "end"))
        for member in members
    ]


def cite(corpus, document, span):
    return run(
        "cite", corpus.url, document.source_sha256, *span, "--recipe", document.recipe_id, "--json"
    ).json


def test_stored_sentences_are_the_librarys_and_each_can_be_cited(tmp_path):
    sources = {"text": PROSE.encode(), "html": PAGE.encode(), "markdown": b"# Tea\r\nIt is hot. Wait."}
    files = dict(zip(("a.txt", "b.html", "c.md"), sources.values(), strict=True))
    corpus = ingest(tmp_path, files)
    assert corpus.table("structure")["sentences"].null_count == 3
    ingest(tmp_path, files, "--extract", "sentences")
    assert len(corpus.table("structure")) == len(corpus.table("documents")) == 3
    for format, source in sources.items():
        document = bytecite.ingest(source, format=format)
        expected = [(*span, *document.original_cover_for(span)) for span in document.sentences()]
        assert spans_of(stored(corpus, "structure", document)["sentences"]) == expected
        assert corpus.document(document.source_sha256).sentences() == document.sentences()

    document = bytecite.ingest(sources["text"])
    cited = [cite(corpus, document, span) for span in document.sentences()]
    assert [sources["text"][slice(*found["source"])].decode() for found in cited] == [
        "Dr. Okafor paid for the cafe\u0301\r\nau lait.",
        "She left.",
        "Die Sitzung ist am 3. Oktober.",
        "Alle kommen.",
    ]


def test_a_cleaned_text_is_a_new_document_whose_sentences_cite_the_raw_bytes(tmp_path):
    source = SCANNED.encode()
    ingest(tmp_path, {"scan.txt": source})
    corpus = ingest(tmp_path, {}, "--clean", "--extract", "sentences")
    raw, cleaned = bytecite.ingest(source), bytecite.ingest(source, clean=True)
    assert set(corpus.table("documents")["recipe_id"].to_pylist()) == {raw.recipe_id, cleaned.recipe_id}
    assert corpus.source_bytes(cleaned.source_sha256, cleaned.recipe_id) == source

    cited = [
        cite(corpus, cleaned, row[:2]) for row in spans_of(stored(corpus, "structure", cleaned)["sentences"])
    ]
    assert [(found["text"], *found["source"]) for found in cited] == [
        (span.sent, span.start, span.end) for span in bytecite.segment(SCANNED, clean=True)
    ]
    assert cited[1]["text"] == "This is a test sentence, and a < b > c is well-known."


def test_a_quote_from_a_shift_jis_page_resolves_to_its_bytes(tmp_path):
    source = PAGE.encode("shift_jis")
    corpus = ingest(tmp_path, {"page.HTM": source}, "--encoding", "declared")
    document = bytecite.ingest(source, format="html", encoding="shift_jis")
    assert corpus.source_bytes(document.source_sha256) == source

    (match,) = corpus.document(document.source_sha256).find_quote("人間は、生まれながらにして")
    found = cite(corpus, document, match.normalized)
    assert source[slice(*found["source"])].decode("shift_jis") == "人間は、<b>生まれながら</b>にして"

    nodes = stored(corpus, "structure", document)["nodes"]
    assert spans_of(nodes) == [(*node.normalized, *node.original_cover) for node in document.nodes]
    texts = {(n["kind"], document.normalized_slice(NormalizedSpan(*spans_of([n])[0][:2]))) for n in nodes}
    assert {("heading", "第一条"), ("list_item", "良心")} <= texts


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("utf-16", (FIXTURES / "demo" / "mixed.txt").read_text()),
        (
            "koi8-r",
            "Все люди рождаются свободными и равными в своем достоинстве и правах. Они наделены разумом.\r\n",
        ),
        ("shift_jis", "すべての人間は、1948年の UN 宣言により、生まれながらにして自由である。\r\n"),
    ],
    ids=lambda value: value[:9],
)
def test_a_transcoded_texts_stored_map_is_small_and_rebuilds_it(tmp_path, encoding, text):
    pieces = text.split(" ")
    source = " ".join(random.Random(1).choices(pieces, k=8000)).encode(encoding)
    corpus = ingest(tmp_path, {"a.txt": source}, "--encoding", encoding, "--language", "none")
    assert corpus.source_bytes(bytecite.ingest(source, encoding=encoding).source_sha256) == source
    assert sum(part.stat().st_size for part in (tmp_path / "c" / "maps").glob("*.parquet")) < 1.5 * len(
        source
    )
