"""Writers and readers in real processes, at the same time."""

import os
import time
from contextlib import nullcontext

import pytest

from bytecite.store import Corpus, Damaged, Writer, disk
from bytecite.store.committing import commit_staged
from bytecite.store.compaction import merge_small_parts
from bytecite.store.erasure import erase
from bytecite.store.manifest import KEPT_MANIFESTS
from bytecite.store.staged import Wave
from tests.store.corpora import commit, digest, faults, notes, settled_rows, stage, store
from tests.store.processes import FORK, before_each_change, ended, started


@pytest.fixture
def corpus(tmp_path):
    store(tmp_path / "warm", notes(0, 1))  # so that no child loads the kernels for itself
    return tmp_path / "corpus"


@pytest.fixture
def without_turns(monkeypatch):
    """Turns only spare writers their lost races."""
    monkeypatch.setattr(disk.Disk, "turn", lambda _: nullcontext())


def texts(corpus):
    return sorted(Corpus.open(corpus).table("documents")["text"].to_pylist())


@pytest.mark.parametrize("takes_turns", [True, False])
def test_writers_at_once_store_each_document_once(corpus, tmp_path, request, takes_turns):
    if not takes_turns:
        request.getfixturevalue("without_turns")
    ingested, together = FORK.Value("i"), FORK.Barrier(3)

    def work(offset):
        together.wait()
        with Writer(corpus) as writer:
            for first in range(offset, 30, 5):
                count = commit(writer, notes(first, first + 5)).ingested
                merge_small_parts(writer, thoroughly=first % 3 == 0)
                with ingested.get_lock():
                    ingested.value += count

    assert [*map(ended, [started(work, offset) for offset in range(3)])] == [0, 0, 0]
    store(tmp_path / "alone", notes(0, 32))
    assert settled_rows(corpus) == settled_rows(tmp_path / "alone")
    assert ingested.value == 32


@pytest.mark.parametrize("commits_meanwhile", [1, KEPT_MANIFESTS + 2])
def test_a_writer_that_was_overtaken_commits_again(corpus, without_turns, commits_meanwhile):
    """After enough commits the number that it wanted is free again, and must not count as won."""
    store(corpus, notes(0, 1))
    is_waiting, may_go_on = FORK.Event(), FORK.Event()

    def slow():
        before_each_change(lambda event, _: event == "os.link" and (is_waiting.set(), may_go_on.wait()))
        assert store(corpus, notes(1, 3) | {"slow": b"Slow."}).ingested == 2

    process = started(slow)
    is_waiting.wait()
    store(corpus, *(notes(n, n + 1) for n in range(2, 2 + commits_meanwhile)))
    may_go_on.set()
    assert ended(process) == 0
    rows = settled_rows(corpus)
    assert len(rows["documents"]) == len(rows["sources"]) == commits_meanwhile + 3


def test_a_reader_sees_whole_commits_during_compact_and_erase(corpus):
    lasting, doomed = notes(0, 6), notes(6, 12)
    store(corpus, *({uri: data} for uri, data in (lasting | doomed).items()))

    def churn():
        with Writer(corpus) as writer:
            for number, uri in enumerate(doomed):
                erase(writer, [uri])
                commit(writer, notes(20 + number, 21 + number))
                merge_small_parts(writer, thoroughly=True)

    def keys(now):
        return [
            sorted(now.table(name)["source_sha256"].to_pylist()) for name in ("documents", "maps", "sources")
        ]

    process, opened, states = started(churn), Corpus.open(corpus), set()
    while process.is_alive():
        documents, maps, sources = opened.read(keys)
        assert documents == maps == sources == sorted(set(documents))
        assert len(documents) in (11, 12)
        assert all(opened.source_bytes(uri) == data for uri, data in [*lasting.items()][:2])
        assert sum(map(len, opened.scan("structure"))) in (11, 12)
        assert faults(corpus) == []
        states.add(tuple(documents))
    assert ended(process) == 0
    assert len(states) > 1


def test_a_scan_outlives_the_parts_that_it_began_with(corpus):
    store(corpus, notes(0, 1), notes(1, 2), notes(2, 3))
    scan = Corpus.open(corpus).scan("documents")
    first = next(scan)
    with Writer(corpus) as writer:
        assert merge_small_parts(writer, thoroughly=True)
    assert len(first) + sum(map(len, scan)) == 3


@pytest.mark.parametrize("is_killed", [False, True])
def test_clean_up_takes_a_dead_writer_s_parts_and_spares_a_live_one_s(corpus, is_killed):
    has_staged, may_commit = FORK.Event(), FORK.Event()

    def slow():
        with Writer(corpus) as writer:
            staged = stage(writer, {"slow": b"Slow."})
            has_staged.set()
            may_commit.wait()
            commit_staged(writer, staged, Wave())

    process = started(slow)
    has_staged.wait()
    parts = set(corpus.glob("_staging/*/*.staged"))
    for path in [*parts, *corpus.glob("_staging/*")]:
        os.utime(path, (0, 0))
    if is_killed:
        process.kill()
        ended(process)
    store(corpus, {"quick": b"Quick."})
    assert parts
    assert set(corpus.glob("_staging/*/*.staged")) == (set() if is_killed else parts)
    if not is_killed:
        may_commit.set()
        assert ended(process) == 0
    settled_rows(corpus)
    assert texts(corpus) == ["Quick."] + ["Slow."] * (not is_killed)


def test_a_writer_that_has_made_its_folder_and_not_yet_locked_it_is_not_taken_for_dead(corpus):
    is_between, is_done = FORK.Event(), FORK.Event()
    store(corpus, notes(0, 1))

    def starting():
        def dawdle(event, path):
            if path.endswith("/hold") and not is_between.is_set():
                is_between.set()
                time.sleep(0.3)

        before_each_change(dawdle)
        with Writer(corpus):
            is_done.wait()

    process = started(starting)
    is_between.wait()
    (folder,) = corpus.glob("_staging/*")
    is_held = disk.Disk(str(corpus)).is_held(f"_staging/{folder.name}")
    is_done.set()
    assert (is_held, ended(process)) == (True, 0)


def test_the_parts_of_a_worker_that_has_ended_fail_a_commit_and_never_enter_it(corpus):
    with Writer(corpus) as worker:
        staged = stage(worker, notes(0, 2))
    with Writer(corpus) as writer, pytest.raises(Damaged, match="is missing"):
        commit_staged(writer, staged, Wave())
    assert not any(settled_rows(corpus).values())


def test_a_worker_that_ends_during_the_commit_of_its_parts_waits_for_it(corpus):
    reports, may_end = FORK.Queue(), FORK.Event()

    def worker():
        with Writer(corpus) as writer:
            reports.put(stage(writer, notes(0, 2)))
            may_end.wait()

    def committer():
        with Writer(corpus) as writer:
            staged = reports.get()
            before_each_change(lambda event, _: event == "os.link" and (may_end.set(), time.sleep(0.3)))
            commit_staged(writer, staged, Wave())

    store(corpus, {})
    assert [*map(ended, [started(worker), started(committer)])] == [0, 0]
    assert len(settled_rows(corpus)["documents"]) == 2


def test_the_loser_of_a_race_still_stores_the_stages_that_the_winner_left_out(corpus):
    source = {"a": b"The ferry leaves at noon, whatever the weather."}
    with Writer(corpus) as loser:
        staged = stage(loser, source)
        store(corpus, source, language=False)
        assert commit_staged(loser, staged, Wave()).ingested == 0
    assert len(settled_rows(corpus)["languages"]) == 1
    assert Corpus.open(corpus).document(digest(source["a"])).language_observations
