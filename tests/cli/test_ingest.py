import gzip
import hashlib
import os
import subprocess
import sys

import pytest

from bytecite.cli.main import COMMANDS
from tests.command import run
from tests.pipelines.sites import Site, counts, jsonl

BAD = {
    "binary.png": (b"\x89PNG\r\n\x1a\n\0", "InvalidUtf8", 0),
    "bomb.txt.gz": (gzip.compress(b"a" * (9 << 20), 1), "InputTooLarge", None),
    "cut.txt.gz": (gzip.compress(b"private words")[:-9], "InvalidCompression", 13),
    "empty.txt": (b"", "EmptyText", None),
    "lines.jsonl": (b'{"text": "Rye."}\n{"text": private}\n', "InvalidRecord", 26),
    "nul.txt": (b"private\0", "DisallowedNul", 7),
    "oversized.txt": (b"a" * ((8 << 20) + 1), "InputTooLarge", None),
    "table.parquet": (b"private words", "InvalidRecord", None),
    "\x1b[2J.txt": (b"private \xe9", "InvalidUtf8", 8),
}


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    """A folder with every kind of bad input, and its own corpus, after one run."""
    good = {
        "a.txt": "The kiln is lit on Fridays.",
        "copy/a.txt": "The kiln is lit on Fridays.",
        ".env": "KEY=1",
    }
    site = Site(tmp_path_factory.mktemp("night"), good | {name: bad[0] for name, bad in BAD.items()})
    site.write({os.fsdecode(b"caf\xe9.txt"): "Coffee."})
    os.mkfifo(site.folder / "pipe")
    (site.folder / "loop").symlink_to(site.folder)
    site.url = site.folder / "corpus"
    return site, site.ingest()


def test_each_bad_source_is_one_reject_and_the_rest_is_stored(night):
    site, summary = night
    assert counts(summary) == {"ingested": 3, "duplicates": 1, "rejected": len(BAD)}
    assert (summary["skipped"], summary["skipped_by_reason"]) == (
        3,
        {"hidden": 1, "link": 1, "special file": 1},
    )
    listed = run("rejects", site.url, "--json").json
    found = [(row["uri"].rpartition("/")[2], row["code"], row["offset"]) for row in listed]
    assert found == sorted((name, code, offset) for name, (_, code, offset) in BAD.items())
    assert site.cite(os.fsdecode(b"caf\xe9.txt"), 6)["text"] == "Coffee"


def test_the_list_of_rejects_holds_neither_content_nor_terminal_controls(night):
    site, _ = night
    listed = run("rejects", site.url)
    assert len(listed.out.splitlines()) == len(BAD) and "--rejected --large" in listed.err
    assert "private" not in listed.out.replace(str(site.folder), "") and "\x1b" not in listed.out
    assert run("rejects", site.url, "--code", "DisallowedNul").out.startswith(
        f"{site.folder}/nul.txt: DisallowedNul at byte 7. "
    )
    run("rejects", site.url, "--code", "Nul", status=2)


def test_status_agrees_with_the_run(night):
    site, summary = night
    figures = run("status", site.url, "--json").json
    assert (figures["documents"], figures["sources"], figures["rejects"]) == (3, 4, summary["rejects"])
    assert figures["run_id"] == summary["run_id"]
    assert sum(figures["languages"].values()) == figures["normalized_bytes"] == 38
    assert run("status", site.url).out.startswith("3 documents with 38 B of text, at 4 places. 9 rejected")


def test_changes_lists_everything_without_a_run_and_refuses_an_unknown_one(night):
    site, _ = night
    digest = hashlib.sha256(b"The kiln is lit on Fridays.").hexdigest()
    lines = run("changes", site.url).out.splitlines()
    assert (len(lines), lines[0].split(None, 2)) == (4, ["added", digest, f"{site.folder}/a.txt"])
    assert "not a run" in run("changes", site.url, "--since", "99-0123abcd", status=1).err


def test_an_idle_night_the_lookups_and_help_load_neither_beam_nor_numba(night):
    site, _ = night
    lookups = [[name, str(site.url)] for name in ("status", "rejects", "changes")]
    commands = [["ingest", str(site.folder), "--to", str(site.url), "--sync"], *lookups, ["--help"]]
    script = f"""
import sys
from tests.command import run
print([run(*command).out for command in {commands}][0], [*sys.modules.keys() & {{"apache_beam", "numba"}}])
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "0 ingested, 0 duplicates, 13 unchanged" in printed and "1 corpus" in printed
    assert printed.endswith(" []\n")


def test_help_names_every_command():
    printed = run("--help").out
    assert [name for name in COMMANDS if f" {name} " not in printed] == []
    assert "--max-rejects" in run("ingest", "--help").out


def test_a_file_has_one_uri_however_it_is_spelled(tmp_path, monkeypatch):
    site = Site(tmp_path, {"a.jsonl": jsonl(x="Oats.")})
    monkeypatch.chdir(tmp_path)
    (tmp_path / "link").symlink_to(site.folder)
    spellings = ["in", "./in/../in/", "link/a.jsonl", "in/*.jsonl", f"file://{site.folder}/a.jsonl"]
    assert [run("ingest", name, "--to", "corpus", "--json").json["unchanged"] for name in spellings] == [
        0,
        1,
        1,
        1,
        1,
    ]
    (place,) = run("cite", "corpus", "link/a.jsonl#x", 0, 4, "--json").json["places"]
    assert (place["uri"], place["record"], place["offsets_in"]) == (f"{site.folder}/a.jsonl", "x", "field")


def test_a_run_that_rejects_every_source_fails_and_one_that_finds_none_does_not(tmp_path):
    site = Site(tmp_path)
    assert site.ingest()["sources"] == 0
    site.write({"a.jsonl": '{"body": "Oats."}'})
    assert "Every source was rejected" in run("ingest", site.folder, "--to", site.url, status=1).err


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("absent --to out", 1, "absent: no such file"),
        ("in in/*.absent --to out", 1, "no match"),
        ("in --to in", 1, "lies in the corpus"),
        ("in --to in/a.txt/out", 1, "Not a directory"),
        ("in", 2, "--to"),
        ("in --to out --format pdf", 2, "markdown"),
        ("in --to out --encoding runes", 2, "WHATWG"),
        ("in --to out --language fr", 2, "--candidates"),
        ("in --to out --extract verbs", 2, "sentences"),
        ("in --to out --workers 0", 2, "--workers"),
        ("in --to out --chunk-tokens 5 --chunk-overlap 5", 2, "overlap"),
    ],
)
def test_a_run_that_cannot_start_says_why_in_one_line_and_makes_no_corpus(
    tmp_path, monkeypatch, arguments, status, words
):
    Site(tmp_path, {"a.txt": "Oats."})
    monkeypatch.chdir(tmp_path)
    ended = run("ingest", "--json", *arguments.split(), status=status)
    assert words in ended.json["error"]["message"] and len(ended.err.splitlines()) == 1
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a.txt", "in"]
