"""A folder of inputs and its corpus, driven through the command."""

import errno
import json
import os
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from bytecite.pipelines import waves
from bytecite.store import Corpus
from tests.command import run

COUNTS = ("ingested", "duplicates", "unchanged", "rejected")


class Site:
    def __init__(self, root, files=()):
        self.folder, self.url = root / "in", root / "corpus"
        self.folder.mkdir(parents=True)
        self.write(files)

    def write(self, files):
        for name, data in dict(files).items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(data.encode() if isinstance(data, str) else data)

    def ingest(self, *flags, status=0):
        return checked(run("ingest", self.folder, "--to", self.url, "--json", *flags, status=status).json)

    def reprocess(self, *flags, status=0):
        return checked(run("reprocess", self.url, "--json", *flags, status=status).json)

    @property
    def corpus(self):
        return Corpus.open(self.url)

    def rows(self, table):
        return self.corpus.table(table).to_pylist()

    def name_of(self, row):
        name = os.path.relpath(row["uri"], self.folder)
        return name if row["record"] is None else f"{name}#{row['record']}"

    def texts(self):
        """The corpus as it stands: each place's text."""
        texts = {(row["source_sha256"], row["recipe_id"]): row["text"] for row in self.rows("documents")}
        return {
            self.name_of(row): texts[row["source_sha256"], row["recipe_id"]] for row in self.rows("sources")
        }

    def rejects(self):
        return sorted((self.name_of(row), row["code"]) for row in self.rows("rejects"))

    def changes(self, summary):
        rows = run("changes", self.url, "--since", summary["run_id"], "--json").json
        return sorted((row["change"], self.name_of(row) if row["uri"] else row["stage"]) for row in rows)

    def parts(self, table):
        return {path.name for path in (self.url / table).iterdir()}

    def cite(self, name, end, *flags, status=0):
        return run("cite", self.url, self.folder / name, 0, end, "--json", *flags, status=status).json


def checked(summary):
    if "error" not in summary:
        assert sum(summary[name] for name in COUNTS) == summary["sources"]
        assert min(summary[name] for name in COUNTS) >= 0
        assert sum(summary["rejects"].values()) == summary["rejected"]
    return summary


def counts(summary):
    """The counts that are not zero."""
    return {name: summary[name] for name in (*COUNTS, "retired", "restaged") if summary[name]}


def jsonl(**texts):
    return "".join(json.dumps({"id": id, "text": text}) + "\n" for id, text in texts.items())


def nothing_read():
    return mock.patch.object(waves, "stage_wave", side_effect=AssertionError("The graph was run."))


@contextmanager
def denied(*paths):
    """Refuse to open or list some paths. Modes cannot do that to root, and changing one changes the ctime."""

    def refusing(call):
        def guarded(path, *arguments, **options):
            if isinstance(path, str) and Path(path) in paths:
                raise PermissionError(errno.EACCES, "Permission denied")
            return call(path, *arguments, **options)

        return guarded

    with mock.patch.multiple(os, open=refusing(os.open), scandir=refusing(os.scandir)):
        yield
