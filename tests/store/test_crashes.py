"""Whenever a writer stops, the last commit is readable and the next run ends as an undisturbed one does."""

import itertools
import json
import resource
import shutil
import subprocess
import sys

import pytest

from bytecite.store import Corpus, Writer
from bytecite.store.compaction import merge_small_parts
from bytecite.store.erasure import erase
from tests.command import run, run_process
from tests.store.corpora import digest, holders, live_rows, notes, settled_rows, store
from tests.store.processes import KILLED, OUT_OF_SPACE, ended, killed_at, out_of_space_from, started

SECRET = b"The key is under the marigolds.\r\n"
FIRST, SECOND = notes(0, 2) | {"secret": SECRET}, notes(2, 3) | {"bad": b"\xff"}
NIGHT = notes(1, 5) | {"note:0": b"Edited.", "bad": b"Mended.", "empty": b""}

KILLED_COMMAND = """
import os, signal, sys
from bytecite.cli.main import main
from bytecite.pipelines.running import Running
Running.wave_bytes, seen = 1, []

def hook(event, arguments):
    if event == "os.link" and "manifests" in str(arguments[1]):
        seen.append(event)
        if len(seen) == 5:
            os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(hook)
main()
"""


def compact(corpus):
    with Writer(corpus) as writer:
        merge_small_parts(writer, thoroughly=True)


def erase_secret(corpus):
    with Writer(corpus) as writer:
        erase(writer, [digest(SECRET)])


def night(corpus):
    store(corpus, NIGHT)


@pytest.fixture(scope="module")
def earlier(tmp_path_factory):
    corpus = tmp_path_factory.mktemp("earlier") / "corpus"
    store(corpus, FIRST, SECOND)
    return corpus


def stopped(earlier, folder, work, misfortune, status, stride=1):
    """Copies of a corpus on which `work` was stopped, one for each of its steps."""
    for step in itertools.count(0, stride):
        corpus = shutil.copytree(earlier, folder / str(step))
        ending = ended(started(misfortune, step, lambda corpus=corpus: work(corpus)))
        if not ending:
            assert step > 5
            return
        assert ending == status
        yield corpus
        shutil.rmtree(corpus)


@pytest.mark.parametrize(
    ("work", "misfortune", "status", "stride"),
    [
        (night, killed_at, KILLED, 1),
        (night, out_of_space_from, OUT_OF_SPACE, 1),
        (compact, killed_at, KILLED, 3),
    ],
)
def test_a_commit_stopped_at_any_step_is_all_or_nothing(earlier, tmp_path, work, misfortune, status, stride):
    undisturbed = shutil.copytree(earlier, tmp_path / "undisturbed")
    work(undisturbed)
    before, after, seen = live_rows(earlier), settled_rows(undisturbed), []
    for corpus in stopped(earlier, tmp_path, work, misfortune, status, stride):
        seen.append(live_rows(corpus))
        assert seen[-1] in (before, after)
        work(corpus)
        assert settled_rows(corpus) == after
    assert seen[0] == before
    assert seen[-1] == after


def test_a_corpus_whose_making_was_killed_is_made_by_the_next_run(tmp_path):
    (tmp_path / "empty").mkdir()
    night(tmp_path / "undisturbed")
    expected = settled_rows(tmp_path / "undisturbed")
    for corpus in stopped(tmp_path / "empty", tmp_path, lambda at: store(at, {}), killed_at, KILLED, 4):
        night(corpus)
        assert settled_rows(corpus) == expected


def test_any_next_writer_finishes_an_erasure_that_was_killed(earlier, tmp_path):
    undisturbed = shutil.copytree(earlier, tmp_path / "undisturbed")
    erase_secret(undisturbed)
    before, after, finished_later = live_rows(earlier), settled_rows(undisturbed), 0
    for corpus in stopped(earlier, tmp_path, erase_secret, killed_at, KILLED, 2):
        has_tombstone = Corpus.open(corpus).read(lambda now: len(now.tombstones))
        finished_later += bool(has_tombstone and holders(corpus, "marigolds"))
        with Writer(corpus):
            pass
        assert settled_rows(corpus) == (after if has_tombstone else before)
        assert bool(holders(corpus, "marigolds")) != bool(has_tombstone)
    assert finished_later > 5


@pytest.fixture
def inputs(tmp_path):
    (tmp_path / "in").mkdir()
    for number in range(4):
        lines = [json.dumps({"id": n, "text": f"Record {n} of {number}."}) for n in range(200)]
        (tmp_path / "in" / f"{number}.jsonl").write_text("\n".join([*lines, "not JSON"]))
    run("ingest", tmp_path / "in", "--to", tmp_path / "undisturbed")
    return tmp_path / "in"


def test_the_command_killed_late_keeps_its_earlier_waves(inputs, tmp_path):
    arguments = ["ingest", inputs, "--to", tmp_path / "corpus", "--json"]
    assert subprocess.run([sys.executable, "-c", KILLED_COMMAND, *arguments]).returncode == KILLED
    kept = len(Corpus.open(tmp_path / "corpus").table("documents"))
    assert 0 < kept < 800
    assert run(*arguments).json["ingested"] == 800 - kept
    assert settled_rows(tmp_path / "corpus") == settled_rows(tmp_path / "undisturbed")


def test_the_command_names_the_file_that_the_disk_cut_short(inputs, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192))

    corpus = tmp_path / "corpus"
    failed = run_process("ingest", inputs, "--to", corpus, status=1, preexec_fn=limit)
    assert f"File too large: '{corpus}/_staging/" in failed.err
    assert "Traceback" not in failed.err
    assert not any(settled_rows(corpus).values())
    run("ingest", inputs, "--to", corpus)
    assert settled_rows(corpus) == settled_rows(tmp_path / "undisturbed")
