"""What the tables promise to readers that have no code of ours."""

import json
import shutil

import duckdb
import pytest

import bytecite
from bytecite.identity import id_of
from bytecite.schemas.tables import PUBLIC_TABLES
from bytecite.store import Corpus, CorpusError, Writer, staging
from bytecite.store.committing import commit_staged
from bytecite.store.manifest import FORMAT_VERSION
from bytecite.store.staged import Wave
from tests.command import run
from tests.needs import FIXTURES
from tests.store.corpora import digest, finished, notes, settled_rows, store


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    corpus = tmp_path_factory.mktemp("demo") / "corpus"
    run("ingest", FIXTURES / "demo", "--to", corpus)
    return corpus


def globbed(corpus, table):
    return duckdb.connect().read_parquet(f"{corpus}/{table}/*.parquet")


@pytest.mark.parametrize("is_empty", [False, True])
def test_duckdb_reads_every_table_from_a_plain_glob(demo, tmp_path, is_empty):
    if is_empty:
        store(demo := tmp_path, {})
    for table, schema in PUBLIC_TABLES.items():
        found = globbed(demo, table)
        assert found.columns == schema.names
        assert len(found.fetchall()) == len(Corpus.open(demo).table(table))
        assert bool(found.fetchall()) == (not is_empty and table != "chunks")
        assert "end" not in str(schema).replace(":", " ").replace("<", " ").split()


def test_a_stored_document_is_the_one_that_the_library_gives(demo):
    corpus = Corpus.open(demo)
    for name, format in [("french.txt", "text"), ("korean.txt", "text"), ("spanish.html", "html")]:
        data = (FIXTURES / "demo" / name).read_bytes()
        stored, made = corpus.document(digest(data)), bytecite.ingest(data, format=format)
        for attribute in ("text", "recipe_id", "normalized_sha256", "graphemes", "had_utf8_bom"):
            assert getattr(stored, attribute) == getattr(made, attribute)
        for attribute in ("lines", "blocks", "nodes"):
            assert [*getattr(stored, attribute)] == [*getattr(made, attribute)]


def test_every_source_is_rebuilt_and_every_id_is_the_digest_of_what_the_corpus_keeps(demo):
    corpus = Corpus.open(demo)
    for source_sha256 in corpus.table("documents")["source_sha256"].to_pylist():
        assert digest(corpus.source_bytes(source_sha256)) == source_sha256
    for table, column in [("documents", "recipe_id"), ("structure", "method_id"), ("languages", "method_id")]:
        for id in corpus.table(table)[column].unique().to_pylist():
            assert id_of(json.dumps(corpus.definition(id), sort_keys=True, separators=(",", ":"))) == id


def test_equal_bytes_are_stored_once_and_listed_at_each_place(tmp_path):
    store(tmp_path, {"a": b"Same.", "b": b"Same."}, {"b": b"Same.", "c": b"Same."})
    assert {table: len(rows) for table, rows in settled_rows(tmp_path).items() if rows} == {
        **dict.fromkeys(("documents", "maps", "structure", "languages"), 1),
        "sources": 3,
    }


def test_a_worker_that_forgets_its_claims_repeats_no_document(tmp_path, monkeypatch):
    monkeypatch.setattr(staging, "_MOST_CLAIMS", 1)
    with Writer(tmp_path) as writer:
        stager = staging.Stager(writer.snapshots, writer.id)
        for copy in "abc":
            stager.add(*finished({f"{copy}/{uri}": data for uri, data in notes(0, 3).items()}))
        assert commit_staged(writer, stager.finish(), Wave()).ingested == 3
    assert len(settled_rows(tmp_path)["documents"]) == 3


def test_a_newer_format_is_refused_by_name_and_left_alone(demo, tmp_path):
    corpus = shutil.copytree(demo, tmp_path / "corpus")
    newest = max(corpus.glob("_meta/manifests/*"))
    newest.write_text(json.dumps(json.loads(newest.read_text()) | {"format_version": FORMAT_VERSION + 1}))
    files = sorted(corpus.rglob("*"))
    for command in (["status"], ["verify"], ["compact"], ["ingest", FIXTURES / "demo", "--to"]):
        assert f"format version {FORMAT_VERSION + 1}" in run(*command, corpus, status=1).err
    assert sorted(corpus.rglob("*")) == files


def test_a_corpus_that_has_lost_its_manifests_is_not_made_anew(demo, tmp_path):
    corpus = shutil.copytree(demo, tmp_path / "corpus", ignore=shutil.ignore_patterns("_meta"))
    with pytest.raises(CorpusError, match="no manifest"):
        store(corpus, {})


def test_a_folder_s_own_files_are_never_taken_for_leftovers(tmp_path):
    own = [tmp_path / "_staging/drafts/a.txt", tmp_path / "documents/a.txt", tmp_path / "maps/a.parquet"]
    for path in own:
        path.parent.mkdir(parents=True)
        path.write_text("Mine.")
    with pytest.raises(CorpusError, match="not a corpus"):
        store(tmp_path, {})
    own.pop().unlink()
    store(tmp_path, notes(0, 1))
    assert all(path.exists() for path in own)


@pytest.mark.parametrize("url", ["", "s3://bucket/corpus"])
def test_what_is_no_folder_is_not_made_into_one(tmp_path, monkeypatch, url):
    monkeypatch.chdir(tmp_path)
    assert "gs://BUCKET/PREFIX" in run("ingest", FIXTURES / "demo", "--to", url, status=1).err
    assert not [*tmp_path.iterdir()]


def test_export_writes_the_text_or_the_original(demo, tmp_path):
    path = FIXTURES / "demo" / "french.txt"
    data, text = path.read_bytes(), bytecite.ingest(path.read_bytes()).text
    assert (
        run("export", demo, path).out == run("export", demo, digest(data)[:8], "--json").json["text"] == text
    )
    assert run("export", demo, path, "--original").out.encode() == data
    run("export", demo, path, "--original", "--output", tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes() == data
    assert "No document" in run("export", demo, "0" * 64, "--output", tmp_path / "none", status=1).err
    assert not (tmp_path / "none").exists()
