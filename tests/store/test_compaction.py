"""Merging changes no row, and keeps the number of parts and the rewriting small."""

import itertools
import math

import pyarrow.parquet as pq
import pytest

from bytecite.store import Corpus, Writer, compaction, index, part_writer
from bytecite.store.edit import GROUP_ROWS
from bytecite.store.manifest import KEPT_MANIFESTS, Group, Manifest, Part
from tests.command import run
from tests.store.corpora import commit, digest, live_rows, notes, settled_rows, store


def test_compact_leaves_a_part_for_each_table_and_changes_no_row(tmp_path, monkeypatch):
    monkeypatch.setattr(part_writer, "_INDEX_ROW_GROUP_BYTES", 200)
    monkeypatch.setattr(index, "_MERGE_ROWS", 25)
    for first in range(0, 40, 10):
        store(tmp_path, notes(first, first + 10) | {f"bad:{first}": b"\xff"}, language=first == 10)
    rows, languages = live_rows(tmp_path), Corpus.open(tmp_path).document("note:12").language_observations
    report = run("compact", tmp_path, "--json").json
    assert report["parts_after"] == len([*tmp_path.rglob("*.parquet")]) == 8 < report["parts_before"]
    assert settled_rows(tmp_path) == rows
    corpus = Corpus.open(tmp_path)
    assert all(corpus.source_bytes(digest(data)[:9]) == data for data in notes(0, 40).values())
    assert corpus.document("note:12").language_observations == languages
    assert not corpus.document("note:2").language_observations


def test_a_stream_of_commits_merges_as_it_goes(tmp_path):
    with Writer(tmp_path) as writer:
        for number in range(30):
            commit(writer, notes(number, number + 1), language=False)
            writer.merge_soon()
    assert len(settled_rows(tmp_path)["documents"]) == 30
    assert len([*tmp_path.glob("documents/*")]) < 20
    assert len([*tmp_path.glob("_meta/manifests/*")]) == KEPT_MANIFESTS


@pytest.mark.parametrize("kind", ["documents", "index"])
@pytest.mark.parametrize("sizes", [[20], [1, 1, 5000], [3**power for power in range(9)]])
def test_the_rewriting_and_the_number_of_small_groups_grow_as_logarithms(kind, sizes):
    manifest, ids, added, rewritten = Manifest(0), itertools.count(), 0, 0

    def add(rows):
        id = next(ids)
        manifest.groups[id] = Group(id, {kind: Part(kind, str(id), rows, rows, 100 * rows, 0, 0)})

    for rows in itertools.islice(itertools.cycle(sizes), 1500):
        add(rows)
        added += rows
        while merges := compaction._choose(manifest, thoroughly=False):
            merged = sum(manifest.groups.pop(group.id).rows for group in merges[0])
            assert kind == "index" or merged <= GROUP_ROWS
            add(merged)
            rewritten += merged
        assert len(manifest.groups) < 50 + 4 * added / GROUP_ROWS
    assert rewritten < added * math.log(1500, 3)


def test_a_place_that_changes_every_night_does_not_carry_older_rows_along(tmp_path):
    store(tmp_path, notes(0, 50) | {"latest": b"night 0"}, language=False)
    store(tmp_path, {"latest": b"night 1"}, language=False)
    before = {*tmp_path.glob("sources/*")}
    store(tmp_path, {"latest": b"night 2"}, language=False)
    [written] = {*tmp_path.glob("sources/*")} - before
    assert pq.read_table(written)["uri"].to_pylist() == ["latest"]
