"""A damaged file is named by `verify`, and is an error to whoever reads it."""

import random
import shutil

import pyarrow as pa
import pytest

from bytecite.schemas.tables import TABLES, with_values
from bytecite.store import Corpus, Damaged, Writer, part_reader
from bytecite.store.manifest import Group
from tests.command import run
from tests.store.corpora import digest, faults, notes, store

SOURCES = notes(0, 40) | {"bad": b"\xff"}


def flipped(data, at, bit=0):
    return data[:at] + bytes([data[at] ^ 1 << bit]) + data[at + 1 :]


HARMS = {
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "truncated": lambda path: path.write_bytes(path.read_bytes()[:-9]),
    "flipped": lambda path: path.write_bytes(flipped(path.read_bytes(), 40)),
}


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    store(corpus := tmp_path_factory.mktemp("sound"), SOURCES)
    return corpus


@pytest.fixture
def corpus(sound, tmp_path):
    return shutil.copytree(sound, tmp_path / "corpus")


def named(corpus):
    report = run("verify", corpus, "--json", status=1).json
    assert not report["ok"]
    return [corpus / fault["path"] for fault in report["damaged"]]


def test_a_sound_corpus_passes(sound):
    assert run("verify", sound, "--json").json["documents"] == 40


@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize("table", ["documents", "maps", "structure", "languages", "sources", "rejects"])
def test_a_damaged_part_is_named_and_cannot_be_read(corpus, table, harm):
    (path,) = corpus.glob(f"{table}/*")
    HARMS[harm](path)
    assert named(corpus) == [path]
    for read in (Corpus.table, lambda *arguments: [*Corpus.scan(*arguments)]):
        with pytest.raises(Damaged, match=path.name):
            read(Corpus.open(corpus), table)


@pytest.mark.parametrize("harm", HARMS)
def test_a_damaged_index_is_an_error_and_never_a_document_that_is_not_there(corpus, harm):
    (path,) = corpus.glob("_meta/index/*")
    HARMS[harm](path)
    assert named(corpus) == [path]
    with pytest.raises(Damaged):
        Corpus.open(corpus).document(digest(SOURCES["note:1"]))
    with pytest.raises(Damaged):
        store(corpus, SOURCES)


@pytest.mark.parametrize("table", ["documents", "maps", "sources"])
def test_no_flipped_bit_in_a_large_part_changes_what_is_read(corpus, monkeypatch, table):
    monkeypatch.setattr(part_reader, "WHOLE_BYTES", 0)
    (path,), opened, rng = corpus.glob(f"{table}/*"), Corpus.open(corpus), random.Random(3)
    data, rows, noticed = path.read_bytes(), opened.table(table), 0
    for at in rng.sample(range(len(data)), 400):
        path.write_bytes(flipped(data, at, rng.randrange(8)))
        try:
            assert opened.table(table) == rows, at
        except Damaged as damage:
            assert (damage.__context__, damage.path) == (None, f"{table}/{path.name}")
            noticed += 1
    assert noticed > 300


def test_a_damaged_manifest_is_named_and_no_older_one_is_used(corpus):
    path = max(corpus.glob("_meta/manifests/*"))
    for damaged in (path.read_bytes().replace(b",40,", b",39,"), path.read_bytes()[:-1], b"[]"):
        path.write_bytes(damaged)
        assert named(corpus) == [path]
        with pytest.raises(Damaged):
            store(corpus, {})


@pytest.mark.parametrize("name", ["copy.parquet", f"{'0' * 16}-{'0' * 16}.parquet"])
def test_a_file_that_a_glob_would_read_as_well_is_named(corpus, name):
    stray = shutil.copy(next(corpus.glob("documents/*")), corpus / "documents" / name)
    assert named(corpus) == [stray]


def shifted(rows):
    lists = rows["segments"].to_pylist()
    lists[3][1]["normalized_start"] += 1
    return with_values(rows, segments=pa.array(lists, rows["segments"].type))


@pytest.mark.parametrize(
    ("table", "falsify", "problem"),
    [
        ("documents", lambda rows: with_values(rows, text="Other."), "has another digest"),
        ("maps", shifted, "breaks the map laws"),
        ("maps", lambda rows: with_values(rows, residue="e\u0300\r\n"), "does not rebuild"),
        ("sources", lambda rows: with_values(rows, recipe_id="other"), "cannot find"),
    ],
)
def test_wrong_rows_under_a_right_checksum_are_named(corpus, table, falsify, problem):
    def change(edit):
        (group,) = edit.manifest.groups_with(table)
        part = edit.stage(table, [falsify(edit.base.table(table)).cast(TABLES[table])])
        edit.manifest.groups[group.id] = Group(group.id, group.parts | {table: part})
        return part

    with Writer(corpus) as writer:
        part, _ = writer.commit(change)
    (fault,) = faults(corpus)
    assert (fault.path, problem in fault.problem) == (part.path, True)
