import hashlib
import shlex
import shutil

import pytest

from tests.command import run
from tests.pipelines.sites import Site, counts, denied, jsonl, nothing_read

MARKED = "The <b>kiln</b> is lit on Fridays. It cools by Monday."
PLAIN = "The kiln is lit on Fridays. It cools by Monday."


def page(text, encoding):
    return f"<meta charset={encoding}><p>{text}".encode(encoding)


def test_a_new_recipe_needs_no_files_and_sits_beside_the_old(tmp_path):
    site = Site(
        tmp_path, {"a.txt": f"\ufeff{MARKED}\r\n", "b.jsonl": jsonl(x=MARKED), "c.md": "# <b>Kiln</b>"}
    )
    first, old = site.ingest(), site.cite("b.jsonl#x", 8)
    shutil.rmtree(site.folder)
    assert counts(site.reprocess("--clean")) == {"ingested": 2, "unchanged": 1}
    assert site.changes(first) == [("replaced", "a.txt"), ("replaced", "b.jsonl#x")]
    new = site.cite("b.jsonl#x", 8)
    assert (new["text"], new["source"], new["source_sha256"]) == ("The kiln", [0, 11], old["source_sha256"])
    assert "--recipe" in run("cite", site.url, old["source_sha256"], 0, 8, status=1).err
    assert site.cite("b.jsonl#x", 8, "--recipe", old["recipe_id"][:8])["text"] == "The <b>k"
    assert counts(site.reprocess("--clean")) == {"unchanged": 3}
    assert counts(site.reprocess("--no-clean")) == {"duplicates": 2, "unchanged": 1}
    assert site.changes(first) == []


def test_neither_a_retry_nor_the_next_night_undoes_a_reprocess(tmp_path):
    site = Site(tmp_path, {"a.jsonl": jsonl(x=MARKED) + "{\n", "b.txt": MARKED.encode() + b" \xa7"})
    site.ingest()
    site.reprocess("--clean", "--extract", "sentences")
    retried = site.reprocess("--rejected", "--encoding", "latin1")
    assert counts(retried) == {"ingested": 1, "unchanged": 1, "rejected": 1}
    with nothing_read():
        assert counts(site.ingest()) == {"unchanged": 3}
    assert site.texts() == {"a.jsonl#x": PLAIN, "b.txt": f"{PLAIN} §"}
    assert counts(site.ingest("--clean", "--extract", "sentences")) == {"unchanged": 2, "rejected": 1}


def test_a_later_stage_alone_is_written_again_and_each_file_keeps_its_other_flags(tmp_path):
    site = Site(tmp_path, {"a.txt": PLAIN, "b.txt": MARKED})
    site.ingest("--include", "a.txt", "--extract", "sentences", "--language", "none")
    before = site.ingest("--include", "b.txt", "--language", "none")
    parts = {table: site.parts(table) for table in ("documents", "maps", "structure", "sources")}
    assert counts(site.reprocess("--candidates", "en,fr")) == {"unchanged": 2, "restaged": 2}
    assert {table: site.parts(table) for table in parts} == parts
    assert site.changes(before) == [("restaged", "languages")] * 2
    assert counts(site.reprocess("--chunk-tokens", 30, "--include", "a.txt")) == {
        "unchanged": 1,
        "restaged": 1,
    }
    assert counts(site.reprocess()) == {"unchanged": 2}
    assert len({row["source_sha256"] for row in site.rows("chunks")}) == 1


def test_chunks_follow_a_change_of_languages(tmp_path):
    site = Site(tmp_path, {"a.txt": PLAIN})
    site.ingest("--chunk-tokens", 100, "--language", "none")
    assert [row["language"] for row in site.rows("chunks")] == ["und"]
    assert site.reprocess("--language", "auto")["restaged"] == 2
    assert [row["language"] for row in site.rows("chunks")] == ["en"]


def test_a_source_that_the_new_recipe_rejects_keeps_its_document(tmp_path):
    site = Site(tmp_path, {"a.txt": "<!-- only a comment -->", "b.txt": MARKED})
    site.ingest()
    printed = run("reprocess", site.url, "--format", "html").out
    assert "1 EmptyText" in printed and "keep the documents" in printed
    assert (site.texts()["a.txt"], site.texts()["b.txt"], site.rejects()) == (
        "<!-- only a comment -->",
        PLAIN,
        [],
    )


def test_the_summary_spells_out_the_way_through_a_mixed_folder(tmp_path):
    texts = {"new.txt": "café", "old.txt": "crème", "wide.txt": "naïve", "page.html": "Склад"}
    files = {"old.txt": "crème".encode("cp1252"), "wide.txt": "naïve".encode("utf-16")}
    site = Site(tmp_path / "it's here", texts | files | {"page.html": page("Склад", "koi8-r")})
    printed = run("ingest", site.folder, "--to", site.url).out
    advice = {site.name_of(row): row["message"] for row in site.rows("rejects")}
    assert "--encoding declared" in advice["wide.txt"] and "--encoding declared" in advice["page.html"]
    for line in printed.splitlines():
        if line.startswith("  bytecite "):
            run(*shlex.split(line.replace("LABEL", "windows-1252").replace("GLOB", "*.txt"))[1:])
    assert (site.texts(), site.rejects()) == (texts, [])
    assert site.corpus.source_bytes(hashlib.sha256(files["wide.txt"]).hexdigest()) == files["wide.txt"]
    with nothing_read():
        assert counts(site.ingest()) == {"unchanged": 4}


def test_an_encoding_is_remembered_while_the_file_is_not_utf8(tmp_path):
    site = Site(tmp_path, {"a.txt": "Склад".encode("koi8-r"), "b.txt": b"\xff", "c.txt": "Stays."})
    site.ingest()
    assert counts(site.reprocess("--rejected", "--encoding", "koi8-r", "--include", "a.txt")) == {
        "ingested": 1
    }
    for data, text in [
        ("Амбар".encode("koi8-r"), "Амбар"),
        (b"", None),
        ("Сарай".encode("koi8-r"), "Сарай"),
        ("Погреб".encode(), "Погреб"),
        ("Чердак".encode("koi8-r"), None),
    ]:
        site.write({"a.txt": data})
        site.ingest()
        assert site.texts().get("a.txt") == text
    assert site.rejects() == [("a.txt", "InvalidUtf8"), ("b.txt", "InvalidUtf8")]


def test_a_page_that_declared_its_encoding_is_taken_at_its_word_after_each_edit(tmp_path):
    site = Site(tmp_path, {"a.html": page("Склад", "koi8-r")})
    site.ingest(status=1)
    site.reprocess("--rejected", "--encoding", "declared")
    for encoding in ("windows-1251", "iso-8859-5"):
        site.write({"a.html": page("Амбар", encoding)})
        site.ingest()
        assert site.texts() == {"a.html": "Амбар"}


@pytest.mark.parametrize("label", ["declared", "UTF-16"])
def test_labels_that_each_file_resolves_leave_the_next_night_idle(tmp_path, label):
    site = Site(tmp_path, {"a.txt": "\ufeffOats.".encode("utf-16be"), "b.jsonl": jsonl(x="Café.")})
    assert counts(site.ingest("--encoding", label)) == {"ingested": 2}
    with nothing_read():
        site.ingest("--encoding", label)
    assert counts(site.ingest()) == counts(site.reprocess()) == {"unchanged": 2}


def test_a_wrong_label_can_be_corrected_and_one_that_failed_is_no_default(tmp_path):
    site = Site(tmp_path, {"a.txt": "Склад".encode("koi8-r"), "big.txt": "é " * 2_800_000})
    site.ingest("--language", "none", status=1)
    assert counts(site.reprocess("--rejected", "--encoding", "latin1")) == {"ingested": 1, "rejected": 1}
    assert counts(site.reprocess("--rejected", "--large")) == {"ingested": 1}
    site.reprocess("--encoding", "koi8-r", "--include", "a.txt")
    assert (site.cite("a.txt", 10)["text"], counts(site.ingest("--language", "none"))) == (
        "Склад",
        {"unchanged": 2},
    )


def test_a_retry_reads_records_by_another_field_and_reports_a_file_that_has_gone(tmp_path):
    site = Site(
        tmp_path, {"a.jsonl": '{"id": 1, "body": "Oats."}', "gone.txt": b"\xff", "shut/b.txt": "Rye."}
    )
    with denied(site.folder / "shut"):
        site.ingest(status=1)
    (site.folder / "gone.txt").unlink()
    retried = site.reprocess("--rejected", "--text-field", "body", status=1)
    assert (retried["rejects"], site.texts()) == ({"Unreadable": 1}, {"a.jsonl#1": "Oats."})
    site.ingest()
    assert site.rejects() == [("gone.txt", "InvalidUtf8")]


def test_wrong_flags_and_a_missing_corpus_change_nothing(tmp_path):
    site = Site(tmp_path, {"a.txt": PLAIN})
    site.reprocess("--clean", status=1)
    assert not site.url.exists()
    first = site.ingest()
    for flags in (["--text-field", "body"], ["--chunk-overlap", 3], ["--rejected", "--encoding", "runes"]):
        assert site.reprocess(*flags, status=2)["error"]["code"] == "Usage"
    assert run("status", site.url, "--json").json["run_id"] == first["run_id"]
