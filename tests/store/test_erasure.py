"""Each erasure is proved by a search of every stored byte."""

import json
import shutil

import pytest

from bytecite.store import Corpus, NotFound, Writer, erasure
from bytecite.store.committing import commit_staged
from bytecite.store.staged import Reading, Wave
from tests.command import run
from tests.store.corpora import commit, digest, holders, notes, settled_rows, stage, store
from tests.store.processes import KILLED, ended, killed_at, started

FLAGS = ("--keep-field", "owner", "--extract", "sentences,security", "--chunk-tokens", "40")
TEXT = "Quillon  lives at the mill.\r\n"
RECORD = {"id": "case-xanthe", "owner": "Ysolde", "text": TEXT}
OTHER = {"id": "case-open", "owner": "Town", "text": "The mill is open."}
SECRETS = ("Quillon", "xanthe", "Ysolde")


def write_records(path, *records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """The text in two recipes and at three places, one of which it has left; a page of two revisions."""
    folder = tmp_path_factory.mktemp("made")
    (inputs := folder / "in").mkdir()
    write_records(inputs / "cases.jsonl", OTHER, RECORD)
    write_records(inputs / "moved.jsonl", RECORD | {"id": "old-xanthe"})
    (inputs / "copy.txt").write_bytes(TEXT.encode())
    (inputs / "page.html").write_text("<p>First zephyr.</p><!-- obsidian -->")
    run("ingest", inputs, "--to", folder / "corpus", *FLAGS, "--clean")
    write_records(inputs / "moved.jsonl", OTHER)
    (inputs / "page.html").write_text("<p>Second zephyr.</p>")
    run("ingest", inputs, "--to", folder / "corpus", *FLAGS)
    return folder


@pytest.fixture
def corpus(made, tmp_path):
    return shutil.copytree(made / "corpus", tmp_path / "corpus")


def folders_holding(corpus, *secrets):
    return {name.rpartition("/")[0] for name in holders(corpus, *secrets)}


@pytest.mark.parametrize("name", [digest(TEXT.encode()).upper(), "{}/in/cases.jsonl#case-xanthe"])
def test_nothing_is_left_but_the_digest_and_the_next_night_does_not_bring_it_back(made, corpus, name):
    since, erased = run("status", corpus, "--json").json["run_id"], digest(TEXT.encode())
    secrets = (*SECRETS, Corpus.open(corpus).document(f"{made}/in/copy.txt").normalized_sha256)
    assert folders_holding(corpus, *secrets) >= {"documents", "chunks", "sources", "_meta/history"}
    report = run("erase", corpus, name.format(made), "--json").json
    assert report == {"erased": [erased], "documents": 2, "complete": True, "incomplete": []}
    assert holders(corpus, *secrets) == []
    assert folders_holding(corpus, erased) <= {"_meta/tombstones", "_meta/manifests"}
    changes = Corpus.open(corpus).changes(since).select(["change", "source_sha256"])
    assert changes.to_pylist() == [{"change": "erased", "source_sha256": erased}]
    assert "was erased" in run("export", corpus, erased, status=1).err

    assert run("ingest", made / "in", "--to", corpus, *FLAGS, "--json").json["rejects"] == {"Erased": 2}
    assert Corpus.open(corpus).table("rejects")["record"].to_pylist() == [None, None]
    assert holders(corpus, *secrets) == []
    assert Corpus.open(corpus).source_bytes(digest(OTHER["text"].encode())) == OTHER["text"].encode()
    settled_rows(corpus)


def test_a_uri_takes_every_revision_and_what_only_the_residue_held(made, corpus):
    assert folders_holding(corpus, "obsidian") == {"maps"}
    assert len(run("erase", corpus, made / "in/page.html", "--json").json["erased"]) == 2
    assert holders(corpus, "zephyr", "obsidian", "page.html") == []
    assert holders(corpus, "Quillon")


@pytest.mark.parametrize(
    "name", [digest(TEXT.encode())[:63], "0" * 64, "{}/in", "{}/in/cases.jsonl#case", ""]
)
def test_a_prefix_or_an_unknown_name_erases_nothing(made, corpus, name):
    run("erase", corpus, name.format(made), status=1)
    assert settled_rows(corpus) == settled_rows(made / "corpus")


def test_erasing_where_there_is_no_corpus_makes_none(tmp_path):
    assert "no corpus" in run("erase", tmp_path / "absent", "0" * 64, status=1).err
    assert not (tmp_path / "absent").exists()


def test_erasing_the_last_document_twice_leaves_empty_tables(tmp_path):
    store(tmp_path, {"only": b"Quillon"})
    for documents in (1, 0):
        assert run("erase", tmp_path, digest(b"Quillon"), "--json").json["documents"] == documents
    assert not any(settled_rows(tmp_path).values())


@pytest.mark.parametrize("source", [b"Quillon\xff", b"Quillon" * 1_200_000], ids=["malformed", "no digest"])
def test_a_quarantined_message_is_erased(tmp_path, source):
    store(tmp_path, {"nats://bus/s/1": source}, message=[source], record="xanthe", offsets_in="message")
    assert folders_holding(tmp_path, *SECRETS) == {"_meta/quarantine", "rejects"}
    run("erase", tmp_path, "nats://bus/s/1#xanthe")
    assert holders(tmp_path, *SECRETS) == []


def test_the_places_of_a_half_read_file_are_erased(tmp_path):
    with Writer(tmp_path) as writer:
        staged = stage(writer, {"big.jsonl": b"Quillon"}, record="xanthe", line=[1])
        commit_staged(writer, staged, Wave([Reading("big.jsonl", "print", "settings", 100, 0, 50)]))
    assert folders_holding(tmp_path, "xanthe") == {"_meta/pending"}
    run("erase", tmp_path, "big.jsonl#xanthe")
    assert holders(tmp_path, *SECRETS) == []


def test_a_killed_writer_s_staging_is_erased_too(corpus):
    def work():
        with Writer(corpus) as writer:
            stage(writer, {"again": TEXT.encode()}, record="xanthe")
            killed_at(0, lambda: commit(writer, notes(0, 1)))

    assert ended(started(work)) == KILLED
    assert any(folder.startswith("_staging") for folder in folders_holding(corpus, *SECRETS))
    run("erase", corpus, digest(TEXT.encode()))
    assert holders(corpus, *SECRETS) == []


def test_a_live_writer_makes_an_erasure_incomplete_only_while_it_has_the_source_staged(tmp_path, monkeypatch):
    monkeypatch.setattr(erasure, "_PATIENCE_SECONDS", 0.1)
    with Writer(tmp_path) as live:
        staged = stage(live, {"late": b"Quillon", "kept": b"Kept."}, record="id")
        store(tmp_path, {"first": b"Quillon", "second": b"Ysolde"})
        assert run("erase", tmp_path, "second", "--json").json["complete"]
        erased = run("erase", tmp_path, "first", "--json")
        assert (erased.json["complete"], "incomplete" in erased.err) == (False, True)
        assert commit_staged(live, staged, Wave()).rejects == {"Erased": 1}
        stage(live, {"later": b"Quillon"}, record="xanthe", message=[b"Quillon"])
        assert holders(tmp_path, *SECRETS) == []
    assert Corpus.open(tmp_path).table("documents")["text"].to_pylist() == ["Kept."]
    with pytest.raises(NotFound, match="erased"):
        Corpus.open(tmp_path).document(digest(b"Quillon"))
