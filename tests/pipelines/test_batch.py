import gzip
import hashlib
import os
import random
import shutil
from unittest import mock

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from bytecite import extraction
from bytecite.pipelines import planning, waves
from bytecite.pipelines.running import Running
from bytecite.sources.chunks import zstd
from tests.command import run
from tests.pipelines.sites import Site, counts, denied, jsonl, nothing_read


def parquet(rows, **options):
    pq.write_table(pa.table(rows), sink := pa.BufferOutputStream(), **options)
    return sink.getvalue().to_pybytes()


@pytest.fixture
def small_waves(monkeypatch):
    """Pieces of 2 KB, and two of them to a wave."""
    monkeypatch.setattr(planning, "PIECE_BYTES", 2000)
    monkeypatch.setattr(Running, "wave_bytes", 21_000)
    monkeypatch.setattr(planning, "_PIECES_PER_WORKER", 100)


def many_records(word):
    return {f"r{number}": f"{word} {number} " + "grain " * 12 for number in range(100)}


def stopping_at_wave(number):
    real, calls = waves.stage_wave, iter(range(1, 99))

    def stage(*arguments):
        if next(calls) == number:
            raise KeyboardInterrupt
        return real(*arguments)

    return mock.patch.object(waves, "stage_wave", stage)


def test_an_idle_night_reads_nothing_commits_nothing_and_counts_every_record(tmp_path):
    files = {
        "a.txt": "Oats.",
        "bad.txt": b"\xff",
        "b.jsonl": jsonl(x="Rye.", y="Spelt.") + "{\n",
        "c.jsonl.zst": zstd.compress(jsonl(x="Flax.").encode()),
        "d.parquet": parquet({"text": ["Millet.", "Oats.", None]}),
        "empty.jsonl": "",
    }
    site = Site(tmp_path, files)
    first = site.ingest()
    assert counts(first) == {"ingested": 5, "duplicates": 1, "rejected": 3}
    rejects = site.rejects()
    with nothing_read():
        second = site.ingest()
    assert (counts(second), site.rejects(), site.changes(first)) == ({"unchanged": 9}, rejects, [])
    assert second["run_id"].partition("-")[0] == first["run_id"].partition("-")[0]


def test_an_edit_that_keeps_size_and_mtime_is_a_new_revision_and_the_old_stays_citable(tmp_path):
    site = Site(tmp_path, {"a.txt": "Beans.", "touched.txt": "Flax."})
    first, before = site.ingest(), (site.folder / "a.txt").stat()
    site.write({"a.txt": "Leeks.", "touched.txt": "Flax."})
    os.utime(site.folder / "a.txt", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert counts(site.ingest()) == {"ingested": 1, "unchanged": 1}
    assert site.cite("a.txt", 5)["text"] == "Leeks"
    assert (
        run("cite", site.url, hashlib.sha256(b"Beans.").hexdigest()[:8], 0, 5, "--json").json["text"]
        == "Beans"
    )
    assert site.changes(first) == [("replaced", "a.txt")]


def test_records_are_known_by_id_or_digest_and_missing_ones_are_retired(tmp_path):
    nameless = '{"text": "Nameless."}\n'
    site = Site(tmp_path, {"a#1.jsonl": jsonl(kept="Oats.", edited="Rye.", lost="Spelt.") + nameless})
    first = site.ingest()
    site.write({"a#1.jsonl": jsonl(**{"new#2": "Flax."}) + nameless + jsonl(edited="Corn.", kept="Oats.")})
    assert counts(site.ingest()) == {"ingested": 2, "unchanged": 2, "retired": 1}
    expected = [("added", "a#1.jsonl#new#2"), ("replaced", "a#1.jsonl#edited"), ("retired", "a#1.jsonl#lost")]
    assert site.changes(first) == expected
    assert site.cite("a#1.jsonl#new#2", 4)["text"] == "Flax"
    assert (
        hashlib.sha256(b"Spelt.").hexdigest() in site.cite("a#1.jsonl#lost", 4, status=1)["error"]["message"]
    )
    assert "URI#ID" in site.cite("a#1.jsonl", 4, status=1)["error"]["message"]


def test_a_place_whose_newest_revision_was_rejected_says_so_until_it_is_mended(tmp_path):
    good = {
        "a.txt": "Oats.",
        "b.jsonl": jsonl(x="Rye."),
        "c.jsonl.gz": gzip.compress(jsonl(x="Flax.").encode()),
    }
    site = Site(tmp_path, good)
    first = site.ingest()
    site.write({"a.txt": b"Oats\0", "b.jsonl": jsonl(x=""), "c.jsonl.gz": "not gzip"})
    assert site.ingest(status=1)["rejected"] == 3
    for name in ("a.txt", "b.jsonl#x", "c.jsonl.gz#x"):
        assert "was rejected" in site.cite(name, 1, status=1)["error"]["message"]
    site.write(good)
    assert counts(site.ingest()) == {"duplicates": 3}
    assert (site.rejects(), site.changes(first)) == ([], [])


def test_a_flag_has_only_the_files_that_it_bears_on_read_again(tmp_path):
    site = Site(tmp_path, {"bad.txt": b"\xff", "b.jsonl": '{"id": 1, "text": "Rye.", "year": 1901}\n'})
    first = site.ingest()
    assert counts(site.ingest("--keep-field", "year")) == {"unchanged": 2}
    assert (site.rows("sources")[0]["fields"], site.changes(first)) == ([("year", "1901")], [])


def test_a_new_release_of_a_stage_writes_only_that_stages_rows_again(tmp_path, monkeypatch):
    site = Site(tmp_path, {"a.txt": "The kiln is lit on Fridays."})
    first = site.ingest()
    before = {table: site.parts(table) for table in ("documents", "maps", "structure", "languages")}
    monkeypatch.setattr(extraction, "_LAYOUT", "lines+blocks/next")
    assert counts(site.ingest()) == {"unchanged": 1, "restaged": 1}
    assert [table for table, parts in before.items() if site.parts(table) != parts] == ["structure"]
    assert site.changes(first) == [("restaged", "structure")]


def test_what_cannot_be_read_keeps_its_rows_and_is_tried_every_night(tmp_path):
    site = Site(tmp_path, {"a.txt": "Oats.", "b.jsonl": jsonl(x="Rye."), "shut/c.txt": "Flax."})
    site.ingest()
    before = site.texts()
    site.write({"a.txt": "Corn.", "b.jsonl": jsonl(x="Hemp."), "gone.txt": "Brief.", "new.txt": "Leeks."})
    names = ["a.txt", "b.jsonl", "gone.txt", "shut"]
    with denied(*(site.folder / name for name in names)):
        assert counts(site.ingest(status=1)) == {"ingested": 1, "rejected": 4}
        assert counts(site.ingest(status=1)) == {"unchanged": 1, "rejected": 4}
    assert site.rejects() == [(name, "Unreadable") for name in names]
    assert site.texts() == before | {"new.txt": "Leeks."}
    (site.folder / "gone.txt").unlink()
    with nothing_read():
        site.ingest("--include", "c.txt")
    assert site.rejects() == [("a.txt", "Unreadable"), ("b.jsonl", "Unreadable")]
    assert (counts(site.ingest()), site.rejects()) == ({"ingested": 2, "unchanged": 2}, [])


def test_an_input_that_could_not_be_listed_is_no_longer_a_reject_once_it_can(tmp_path):
    site = Site(tmp_path, {"a.txt": "Oats."})
    with denied(site.folder):
        assert site.ingest(status=1)["rejects"] == {"Unreadable": 1}
    assert (counts(site.ingest()), site.rejects()) == ({"ingested": 1}, [])


def test_only_sync_retires_and_only_what_its_inputs_and_filters_would_have_listed(tmp_path):
    names = ["stays.txt", "gone.txt", "gone.jsonl", "filtered.md", ".hidden", "../inner/other.txt"]
    site = Site(tmp_path, {name: jsonl(x=name) for name in names} | {"bad.txt": b"\xff"})
    site.ingest("--hidden", tmp_path / "inner")
    for name in [*names[1:], "bad.txt"]:
        (site.folder / name).unlink()
    before = site.ingest()
    assert (counts(before), len(site.texts())) == ({"unchanged": 1}, 6)
    assert counts(site.ingest("--sync", "--exclude", "*.md")) == {"unchanged": 1, "retired": 2}
    assert site.changes(before) == [("retired", "gone.jsonl#x"), ("retired", "gone.txt")]
    assert (site.rejects(), len(site.rows("documents"))) == ([], 6)


def test_sync_refuses_after_a_listing_error_and_for_an_empty_or_missing_input(tmp_path):
    site = Site(tmp_path, {"a.txt": "Oats.", "shut/b.txt": "Rye."})
    first = site.ingest()
    (site.folder / "a.txt").unlink()
    with denied(site.folder / "shut"):
        assert "could not be listed" in site.ingest("--sync", status=1)["error"]["message"]
    shutil.rmtree(site.folder / "shut")
    assert "unmounted" in site.ingest("--sync", status=1)["error"]["message"]
    site.folder.rmdir()
    assert "no such file" in site.ingest("--sync", status=1)["error"]["message"]
    assert site.changes(first) == []


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet"])
def test_a_file_of_several_waves_resumes_and_changes_only_with_its_last(tmp_path, small_waves, name):
    def encoded(texts):
        columns = {"id": list(texts), "text": list(texts.values())}
        return (
            jsonl(**texts) if name == "a.jsonl" else parquet(columns, row_group_size=20, compression="none")
        )

    site = Site(tmp_path, {name: encoded({"r0": "Old.", "lost": "Lost."})})
    site.ingest()
    before, texts = site.texts(), many_records("New")
    site.write({name: encoded(texts)})
    with stopping_at_wave(2):
        site.ingest(status=130)
    done = len(site.rows("documents")) - 2
    assert 0 < done < 100 and site.texts() == before
    assert counts(site.ingest()) == {"ingested": 100 - done, "unchanged": done, "retired": 1}
    assert site.texts() == {f"{name}#{id}": text for id, text in texts.items()}
    assert sorted(row["line"] for row in site.rows("sources")) == list(range(1, 101))
    with nothing_read():
        assert counts(site.ingest()) == {"unchanged": 100}


def test_a_file_that_changed_after_an_interruption_starts_over(tmp_path, small_waves):
    site = Site(tmp_path, {"a.jsonl": jsonl(**many_records("Old"))})
    with stopping_at_wave(2):
        site.ingest(status=130)
    site.write({"a.jsonl": jsonl(**many_records("New"))})
    assert counts(site.ingest()) == {"ingested": 100}
    assert sorted(site.texts().values()) == sorted(many_records("New").values())
    site.write({"a.jsonl": jsonl(**many_records("New"), last="Appended.")})
    assert counts(site.ingest()) == {"ingested": 1, "unchanged": 100}


def test_a_split_file_that_fails_in_every_piece_is_one_reject(tmp_path, small_waves):
    site = Site(tmp_path, {"a.jsonl": jsonl(**many_records("New"))})
    real = waves.stage_wave

    def stage_after_it_has_gone(*arguments):
        (site.folder / "a.jsonl").unlink(missing_ok=True)
        return real(*arguments)

    with mock.patch.object(waves, "stage_wave", stage_after_it_has_gone):
        assert counts(site.ingest(status=1)) == {"rejected": 1}
    assert site.rejects() == [("a.jsonl", "Unreadable")]


def test_too_many_rejects_stop_the_run_at_its_next_commit(tmp_path, small_waves):
    site = Site(tmp_path, {"a.txt": b"\xff", "b.txt": "Oats.", "c.txt": b"\xfe", "d.txt": "Rye."})
    assert counts(site.ingest("--max-rejects", 0, status=1)) == {"ingested": 1, "rejected": 1}
    assert counts(site.ingest("--max-rejects", 1)) == {"ingested": 1, "unchanged": 2, "rejected": 1}


def test_random_nights_leave_what_a_fresh_run_would_and_changes_lead_from_each_to_the_last(tmp_path):
    site, rng, nights = Site(tmp_path, {"stays.txt": "Stays."}), random.Random(3), []
    words = ["Oats.", "Rye.", "Flax.", "Hemp.", ""]
    for _ in range(6):
        for name in rng.sample(["a.txt", "b.txt", "c.jsonl", "d.jsonl"], 3):
            records = jsonl(**{id: rng.choice(words) for id in rng.sample("wxyz", 3)})
            site.write({name: records if name.endswith("jsonl") else rng.choice(words)})
            if rng.random() < 0.25:
                (site.folder / name).unlink()
        nights.append((site.ingest("--sync", "--language", "none"), site.texts()))
    now, rejects = site.texts(), site.rejects()
    for summary, then in nights:
        differing = [name for name in now.keys() | then.keys() if now.get(name) != then.get(name)]
        kinds = {(True, True): "replaced", (False, True): "added", (True, False): "retired"}
        assert site.changes(summary) == sorted((kinds[name in then, name in now], name) for name in differing)
    site.url = tmp_path / "fresh"
    site.ingest("--workers", 3)
    assert (site.texts(), site.rejects()) == (now, rejects)
