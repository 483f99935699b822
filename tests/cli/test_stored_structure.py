"""Nodes, warnings, security observations and chunks, from the command into a corpus and back."""

import hashlib
import shutil

import pytest

import bytecite
from bytecite.recipe import format_of
from bytecite.store import Corpus
from tests.command import run
from tests.core.chunks.models import tokenizer

FILES = {
    "orchard.md": "\ufeff# Orchard\r\n\r\n## Pruning\r\n\r\n- Cut the trees that are by the cafe\u0301.\r\n",
    "page.html": "<h1>Lock</h1><p>Log in at p\u0430ypal.com &amp; wait for the gate to open.</p>",
    "broken.py": "@cached\r\nasync def good(): pass\r\ndef bad(): x = $ 1  # \u202e\r\n",
    "deep.py": "".join(f"{' ' * depth}if x:\n" for depth in range(300)),
    "main.go": 'package main\n// Zoe\u0308\nfunc main() { print("hi") }\n',
    "plain.txt": "again and again " * 9,
    "blank.txt": " \n",
}
FLAGS = ("--extract", "security", "--chunk-tokens", 40, "--chunk-overlap", 8)
DIGESTS = {name: hashlib.sha256(text.encode()).hexdigest() for name, text in FILES.items()}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("structure")
    (folder / "in").mkdir()
    for name, text in FILES.items():
        (folder / "in" / name).write_bytes(text.encode())
    assert run("ingest", folder / "in", "--to", folder / "corpus", *FLAGS, "--json").json["rejected"] == 0
    return folder


@pytest.fixture
def copy(folder, tmp_path):
    return shutil.copytree(folder / "corpus", tmp_path / "corpus")


def ingested(name):
    return bytecite.ingest(FILES[name].encode(), format=format_of(name))


def rows_of(corpus, table, name):
    rows = Corpus.open(corpus).table(table).to_pylist()
    return [row for row in rows if row["source_sha256"] == DIGESTS[name]]


def spans_of(row):
    return tuple((row[f"{side}_start"], row[f"{side}_end"]) for side in ("normalized", "source"))


def check_chunks(corpus, *settings):
    for name in FILES:
        stored = [
            (row["chunk_id"], row["text"], tuple(row["heading_path"]), row["language"], *spans_of(row))
            for row in rows_of(corpus, "chunks", name)
        ]
        assert stored == [
            (c.id, c.text, c.heading_path, c.language, tuple(c.normalized), tuple(c.original_cover))
            for c in ingested(name).chunks(*settings)
        ]


@pytest.mark.parametrize("name", FILES)
def test_nodes_warnings_and_observations_are_stored_with_their_method(folder, name):
    corpus, expected = Corpus.open(folder / "corpus"), ingested(name)
    stored, [row] = corpus.document(DIGESTS[name]), rows_of(folder / "corpus", "structure", name)
    assert (stored.nodes, stored.warnings) == (expected.nodes, expected.warnings)
    assert bool(stored.warnings) == name.endswith(".py")
    assert [spans_of(node) for node in row["nodes"] or ()] == [
        (tuple(node.normalized), tuple(node.original_cover)) for node in expected.nodes
    ]
    assert [(found["kind"], *spans_of(found)) for found in row["security"]] == [
        (found.kind, tuple(found.normalized), tuple(expected.original_cover_for(found.normalized)))
        for found in expected.security_observations()
    ]
    assert bool(row["security"]) == (name in ("page.html", "broken.py"))
    method = corpus.definition(row["method_id"])
    assert (method["parser"], method["security"]) == (expected.parse[1], bytecite.security.RELEASE)


def test_the_chunks_table_holds_the_librarys_chunks_and_a_second_run_keeps_it(folder, copy):
    assert run("ingest", folder / "in", "--to", copy, *FLAGS, "--json").json["unchanged"] == len(FILES)
    check_chunks(copy, None, 40, 8)


def test_another_tokenizer_replaces_the_chunks_and_changes_says_so(folder, copy, tmp_path):
    tokenizer("words").save(str(tmp_path / "tokenizer.json"))
    since = run("status", copy, "--json").json["run_id"]
    run("reprocess", copy, "--tokenizer", tmp_path / "tokenizer.json", "--chunk-tokens", 12)
    check_chunks(copy, tokenizer("words"), 12, 8)
    corpus, row = Corpus.open(copy), rows_of(copy, "chunks", "plain.txt")[0]
    assert row["tokenizer"] == corpus.definition(row["method_id"])["tokenizer"] != "characters"
    changes = run("changes", copy, "--since", since, "--json").json
    assert {(one["change"], one["stage"]) for one in changes} == {("restaged", "chunks")}
    assert {one["source_sha256"] for one in changes} >= {
        DIGESTS[name] for name in FILES if name != "blank.txt"
    }
    run("verify", copy)


def test_chunks_follow_the_languages(folder, copy):
    run("ingest", folder / "in", "--to", copy, *FLAGS, "--candidates", "de")
    assert set(Corpus.open(copy).table("chunks")["language"].to_pylist()) <= {"de", "und"}


def test_erasing_a_document_takes_its_chunks(copy):
    kept = [row for name in FILES if name != "orchard.md" for row in rows_of(copy, "chunks", name)]
    run("erase", copy, DIGESTS["orchard.md"])
    query = f"SELECT chunk_id FROM '{copy}/chunks/*.parquet'"
    assert sorted(row["chunk_id"] for row in run("sql", copy, query, "--json").json) == sorted(
        row["chunk_id"] for row in kept
    )
    run("verify", copy)
