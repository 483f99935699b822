"""The public transforms in a user's own pipeline."""

import json
import traceback

import apache_beam as beam
import pyarrow as pa
import pytest
from apache_beam.testing.util import assert_that, equal_to
from apache_beam.typehints import TypeCheckError

import bytecite
from bytecite import IngestError, LanguageLabel, LanguageObservation, NormalizedSpan, TextDocument, schemas
from bytecite.store import Corpus
from bytecite.transforms import (
    BatchSources,
    ChunkDocuments,
    DecodeStrict,
    ExtractStructure,
    FromDocuments,
    NormalizeWithMap,
    ReadSources,
    TagLanguages,
    ToDocuments,
    ToRejects,
    WriteCorpus,
    gather,
)
from tests.command import run
from tests.needs import FIXTURES
from tests.transforms.driving import by_library, collected, counters, facts, new_pipeline, tagged

SOURCES = {
    "en.txt": b"The river runs through the old town. People walk along it in the evening.\r\n",
    "fr.txt": "\ufeffLe cafe\u0301 est ferme\u0301 aujourd'hui. Nous reviendrons demain matin.".encode(),
    "de.html": "<h1>Der Fluss</h1><p>Er fließt durch die alte Stadt &amp; weiter zum Meer.".encode(),
    "short.md": b"# Hi",
    "bad.txt": b"SECRET \xff",
    "worse.txt": b"\xc0SECRET",
    "blank.html": b"<!-- SECRET -->",
}
REJECTS = {"bad.txt": ("InvalidUtf8", 7), "worse.txt": ("InvalidUtf8", 0), "blank.html": ("EmptyText", None)}
EXPECTED_TABLES = ("documents", "maps", "structure", "languages")
MINE = LanguageObservation(NormalizedSpan(0, 2), LanguageLabel.parse("tlh"), 1234, "mine/1")


class AddMine(beam.DoFn):
    def process(self, element):
        element[1].add_language_observation(MINE)
        yield element


def sorted_rows(corpus, table):
    return Corpus.open(corpus).table(table).sort_by("source_sha256").to_pylist()


def test_the_whole_chain_runs_offline_under_a_plain_test_pipeline(offline, tmp_path):
    pipeline = new_pipeline(None)
    batches = tagged(pipeline, SOURCES)
    documents, summaries = (
        collected(batches | ToDocuments()),
        collected(batches | WriteCorpus(tmp_path / "c")),
    )
    rejects = batches | ToRejects() | beam.MapTuple(lambda uri, error: (uri, (error.code, error.offset)))
    assert_that(rejects, equal_to(list(REJECTS.items())))
    result = pipeline.run()

    expected = {uri: facts(by_library(uri, source)) for uri, source in SOURCES.items() if uri not in REJECTS}
    assert {uri: facts(document) for uri, document in documents} == expected
    corpus = Corpus.open(tmp_path / "c")
    assert {uri: facts(corpus.document(uri)) for uri in expected} == expected
    assert counters(result) == {
        "sources": 7,
        "ingested": 4,
        "rejected_InvalidUtf8": 2,
        "rejected_EmptyText": 1,
    }
    assert [(summary.ingested, summary.rejected) for summary in summaries] == [(4, 3)]


def test_no_input_makes_an_empty_corpus(tmp_path):
    with new_pipeline() as pipeline:
        batches = tagged(pipeline, {})
        assert_that(batches | ToRejects(), equal_to([]))
        batches | ToDocuments() | FromDocuments() | WriteCorpus(tmp_path / "c")
    assert len(Corpus.open(tmp_path / "c").table("documents")) == 0


def test_a_users_filter_and_observations_reach_the_corpus(tmp_path):
    with new_pipeline() as pipeline:
        (
            tagged(pipeline, SOURCES, "sentences")
            | ToDocuments()
            | beam.Filter(lambda named: named[1].scalars > 10)
            | beam.Reshuffle()
            | beam.ParDo(AddMine())
            | FromDocuments()
            | WriteCorpus(tmp_path / "c")
        )
    corpus = Corpus.open(tmp_path / "c")
    assert sorted(corpus.table("sources")["uri"].to_pylist()) == ["de.html", "en.txt", "fr.txt"]
    for uri in ("de.html", "en.txt", "fr.txt"):
        expected = by_library(uri, SOURCES[uri])
        expected.add_language_observation(MINE)
        assert facts(corpus.document(uri)) == facts(expected)
    assert corpus.table("structure")["sentences"].null_count == 0
    (method,) = set(corpus.table("languages")["method_id"].to_pylist())
    assert {"detector": "mine/1"} in corpus.definition(method)["detectors"]
    run("verify", tmp_path / "c")


def test_a_pipeline_stores_what_the_command_does_also_by_way_of_documents(tmp_path):
    demo, flags = FIXTURES / "demo", ["--extract", "sentences,security", "--candidates", "en,fr,de"]
    run("ingest", demo, "--to", tmp_path / "command", "--keep-field", "article", *flags)
    with new_pipeline() as pipeline:
        batches = pipeline | ReadSources(demo, keep_fields=["article"]) | DecodeStrict() | NormalizeWithMap()
        batches = batches | ExtractStructure(["sentences", "security"]) | TagLanguages(["en", "fr", "de"])
        batches | "Direct" >> WriteCorpus(tmp_path / "direct")
        again = batches | ToDocuments() | FromDocuments()
        again | "Detour" >> WriteCorpus(tmp_path / "detour")
        rebatched = collected(again)
    assert {batch.schema.equals(schemas.TAGGED) for batch in rebatched} == {True}

    def places(name):
        rows = Corpus.open(tmp_path / name).table("sources").drop_columns(["fingerprint", "since"])
        return rows.sort_by([("uri", "ascending"), ("line", "ascending")]).to_pylist()

    for name in ("direct", "detour"):
        assert places(name) == places("command")
        for table in EXPECTED_TABLES:
            assert sorted_rows(tmp_path / name, table) == sorted_rows(tmp_path / "command", table)


def test_stored_documents_go_back_in_with_all_their_rows(tmp_path):
    with new_pipeline() as pipeline:
        tagged(pipeline, SOURCES, "sentences", candidates=["en", "fr"]) | WriteCorpus(tmp_path / "first")
    first = Corpus.open(tmp_path / "first")
    documents = [(uri, first.document(uri)) for uri in SOURCES if uri not in REJECTS]
    with new_pipeline() as pipeline:
        stored = pipeline | beam.Create(documents) | FromDocuments()
        stored | "Copy" >> WriteCorpus(tmp_path / "copy")
        added = stored | ToDocuments() | beam.ParDo(AddMine()) | "Again" >> FromDocuments()
        added | "Update" >> WriteCorpus(tmp_path / "first")
    for table in ("documents", "maps", "structure"):
        assert sorted_rows(tmp_path / "copy", table) == sorted_rows(tmp_path / "first", table)
    copy = Corpus.open(tmp_path / "copy")
    (method,) = set(copy.table("languages")["method_id"].to_pylist())
    assert copy.definition(method)["detectors"][0]["candidates"] == ["en", "fr"]
    for uri, document in documents:
        assert first.document(uri).language_observations == (*document.language_observations, MINE)


def test_documents_of_the_library_go_through_later_stages():
    options = {
        "clean.txt": (b"A <b>broken</b> sen-\ntence is here.", {"clean": True}),
        "latin.html": (b"<h1>Caf\xe9</h1>", {"format": "html", "encoding": "latin1"}),
        "large.md": (b"# Title\r\n", {"format": "markdown", "policy": bytecite.TextIngestPolicy.large()}),
    }
    documents = [(uri, bytecite.ingest(source, **given)) for uri, (source, given) in options.items()]
    with new_pipeline() as pipeline:
        batches = pipeline | beam.Create(documents) | FromDocuments()
        rebatched = collected(batches)
        later = batches | ExtractStructure("sentences") | TagLanguages() | ChunkDocuments(max_tokens=20)
        found = collected(later | ToDocuments())
    assert {batch.schema.equals(schemas.STRUCTURED) for batch in rebatched} == {True}
    assert {uri: facts(document) for uri, document in found} == {
        uri: facts(by_library(uri, source, **given)) for uri, (source, given) in options.items()
    }


def test_rejects_can_be_taken_after_any_stage_and_records_are_named(tmp_path):
    lines = [{"id": "a", "text": "Fine."}, {"id": 7, "text": "a\0"}, {"text": "No id."}, {"text": "\n" * 9}]
    (tmp_path / "r.jsonl").write_text("\n".join(map(json.dumps, lines)) + "\n{SECRET\n")
    (tmp_path / "blank.html").write_text("<p>")
    stages = [DecodeStrict(bytecite.TextIngestPolicy(max_lines=5)), NormalizeWithMap(), ExtractStructure()]
    pipeline = new_pipeline()
    batches = pipeline | ReadSources(tmp_path)
    rejects = [collected(batches | ToRejects())]
    for stage in stages:
        batches |= stage
        rejects.append(collected(batches | f"After{stage.label}" >> ToRejects()))
    documents = collected(batches | ToDocuments())
    result = pipeline.run()

    codes = ["InvalidRecord", "DisallowedNul", "EmptyText", "TooManyLines"]
    for number, found in enumerate(rejects, 1):
        assert sorted(error.code for _, error in found) == sorted(codes[:number])
    assert counters(result) == {"sources": 6} | {f"rejected_{code}": 1 for code in codes}
    records = {uri.partition("#")[2] for uri, _ in rejects[1] + documents}
    assert records == {"a", "7", "line 5", bytecite.ingest(b"No id.").source_sha256}
    assert "SECRET" not in repr(rejects)


def test_batches_are_cut_by_size_and_by_rows(monkeypatch):
    monkeypatch.setattr(gather, "BATCH_BYTES", 100)
    monkeypatch.setattr(gather, "BATCH_ROWS", 4)
    sources = [(str(number), b"x" * size) for number, size in enumerate([60, 60, 1, 1, 1, 1, 500, 1])]
    with new_pipeline() as pipeline:
        batches = collected(pipeline | beam.Create(sources, reshuffle=False) | BatchSources())
    assert [len(batch) for batch in batches] == [2, 4, 1, 1]


def test_every_collection_has_its_type():
    batches = tagged(new_pipeline(), SOURCES)
    documents, hint = batches | ToDocuments(), beam.typehints.Tuple
    assert batches.element_type is (documents | FromDocuments()).element_type is pa.RecordBatch
    assert documents.element_type == hint[str, TextDocument]
    assert (batches | ToRejects()).element_type == hint[str, IngestError]


@pytest.mark.parametrize(
    ("element", "transform", "advice"),
    [
        (("a", b"SECRET"), DecodeStrict(), "BatchSources"),
        (("a", b"SECRET"), ToRejects(), "BatchSources"),
        (("a", b"SECRET"), FromDocuments(), "BatchSources"),
        (("a", "SECRET"), BatchSources(), "bytes"),
        (b"SECRET", BatchSources(), "bytes"),
        (("a", bytecite.ingest(b"SECRET")), TagLanguages(), "FromDocuments"),
    ],
)
def test_a_wrong_element_is_explained_without_its_content(element, transform, advice):
    elements = new_pipeline() | beam.Create([element])
    with pytest.raises(TypeCheckError, match=advice):
        elements | transform

    with pytest.raises(Exception, match="takes") as raised, new_pipeline() as pipeline:
        pipeline | beam.Create([element]).with_output_types(beam.typehints.Any) | transform
    assert "SECRET" not in "".join(traceback.format_exception(raised.value))


@pytest.mark.parametrize("last", [ToDocuments, WriteCorpus])
def test_leaving_the_chain_early_names_the_missing_stage(last, tmp_path):
    with pytest.raises(Exception, match="needs ExtractStructure") as raised, new_pipeline() as pipeline:
        batches = (
            pipeline | beam.Create(SOURCES.items()) | BatchSources() | DecodeStrict() | NormalizeWithMap()
        )
        batches | (last(tmp_path / "c") if last is WriteCorpus else last())
    assert "SECRET" not in "".join(traceback.format_exception(raised.value))
