import gzip

import pytest

import bytecite
from tests.command import run

PAGE = "\ufeff# Cafe\u0301\r\n\r\nThe gate is shut at nine\u200b every evening. Nobody may pass.\r\n".encode()


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "page.md.gz").write_bytes(gzip.compress(PAGE))
    (tmp_path / "wide.txt").write_bytes("é".encode("utf-16"))
    (tmp_path / "rows.jsonl").write_text('{"text": "a"}\n')
    (tmp_path / "active.txt").write_text("a\x1b[31m\u202eb", "utf-8")
    (tmp_path / "folder").mkdir()


def test_it_gives_what_the_library_does():
    document = bytecite.ingest(PAGE, format="markdown")
    found = run(
        "inspect", "page.md.gz", "--extract", "sentences,security", "--chunk-tokens", 45, "--json"
    ).json
    for name in ("source_sha256", "recipe_id", "text", "graphemes", "had_utf8_bom"):
        assert found[name] == getattr(document, name)
    assert [tuple(row.values()) for row in found["segments"]] == list(document.offset_map)
    assert [block["lines"] for block in found["blocks"]] == [[1, 1], [3, 3]]
    assert (found["nodes"][0]["kind"], found["nodes"][0]["original_cover"]) == ("heading", [3, 11])
    assert found["languages"][-1]["label"] == "en"
    assert [(row["start"], row["end"]) for row in found["sentences"]] == [*map(tuple, document.sentences())]
    assert found["security"] == [{"kind": "invisible", "normalized": [33, 36]}]
    assert [chunk["id"] for chunk in found["chunks"]] == [chunk.id for chunk in document.chunks(45)]


def test_without_languages_its_chunks_are_those_that_ingest_would_store():
    found = run("inspect", "page.md.gz", "--language", "none", "--chunk-tokens", 500, "--json").json
    assert "languages" not in found and [chunk["language"] for chunk in found["chunks"]] == ["und"]


def test_a_reject_has_its_code_and_the_advised_flag_reads_it():
    error = run("inspect", "wide.txt", "--json", status=1).json["error"]
    assert error["code"] == "UnsupportedBom" and "--encoding declared" in error["message"]
    assert run("inspect", "wide.txt", "--encoding", "declared", "--json").json["text"] == "é"


@pytest.mark.parametrize(("name", "status"), [("absent.txt", 1), ("folder", 1), ("rows.jsonl", 2)])
def test_what_is_not_one_text_is_named(name, status):
    assert name in run("inspect", name, status=status).err


def test_nothing_acts_on_the_terminal():
    printed = run("inspect", "active.txt", "--chunk-tokens", 50).out
    assert printed.count("a\\x1b[31m\\u202eb") == 2 and not set(printed) & set("\x1b\u202e")
