"""Seeded histories of edits and commands, against dictionaries. Set BYTECITE_SEEDS to try more."""

import json
import os
import random

import pytest

from bytecite.store import Corpus, compaction, edit, staging
from tests.command import run
from tests.store.corpora import digest, holders, settled_rows

STEPS = 24


class Model:
    """A place is a (URI, record), and holds bytes. Those that end in NUL are rejected."""

    def __init__(self, folder, rng):
        self.inputs, self.corpus, self.rng = folder / "in", folder / "corpus", rng
        self.on_disk, self.places = {}, {}
        self.documents, self.erased, self.seen = set(), set(), set()
        self.inputs.mkdir()
        self.write(self.inputs / "anchor.txt", {None: b"<anchor>"})

    def content(self):
        return f"<word{self.rng.randrange(25)}> cafe\u0301\r\n".encode() + b"\0" * (self.rng.random() < 0.15)

    def write(self, path, records):
        lines = [json.dumps({"id": id, "text": data.decode()}).encode() for id, data in records.items()]
        path.write_bytes(records.get(None) or b"\n".join(lines))
        self.on_disk[str(path)] = records

    def edit(self):
        for _ in range(self.rng.randrange(4)):
            name = self.rng.choice(["a.txt", "b.txt", "c.txt", "d.jsonl", "e.jsonl"])
            ids = [None] if name.endswith("txt") else self.rng.sample("pqrstuv", self.rng.randrange(1, 7))
            old = self.on_disk.pop(str(path := self.inputs / name), {})
            if self.rng.random() < 0.25:
                path.unlink(missing_ok=True)
            else:
                self.write(path, {id: self.rng.choice([old.get(id), None]) or self.content() for id in ids})

    def ingest(self, *flags):
        self.edit()
        language = self.rng.choice(["auto", "auto", "none"])
        summary = run(
            "ingest", self.inputs, "--to", self.corpus, "--language", language, "--json", *flags
        ).json
        read = {(uri, id): data for uri, records in self.on_disk.items() for id, data in records.items()}
        kept = {place: data for place, data in self.places.items() if place[0] not in self.on_disk}
        self.places = read if flags else kept | read
        self.seen |= {item for item in read.items() if self.is_sound(item[1])}
        fresh = set(filter(self.is_sound, read.values())) - self.documents
        self.documents |= fresh
        assert (summary["sources"], summary["ingested"]) == (len(read), len(fresh))

    def sync(self):
        self.ingest("--sync")

    def compact(self):
        run("compact", self.corpus)

    def erase(self):
        known = sorted({item for item in self.seen if item[1] not in self.erased | {b"<anchor>"}}, key=repr)
        if not known:
            return
        (uri, id), data = self.rng.choice(known)
        if self.rng.random() < 0.5:
            name, doomed = digest(data), {data}
        else:
            name = f"{uri}#{id}" if id else uri
            doomed = {data for place, data in [*self.seen, *self.places.items()] if place == (uri, id)}
        reported = run("erase", self.corpus, name, "--json").json["erased"]
        assert set(reported) - set(map(digest, self.erased)) == set(map(digest, doomed - self.erased))
        self.erased |= doomed
        self.documents -= doomed

    def is_sound(self, data):
        return not data.endswith(b"\0") and data not in self.erased

    def check(self):
        settled_rows(self.corpus)
        corpus = Corpus.open(self.corpus)

        def rows(table, *columns):
            return sorted((tuple(row.values()) for row in corpus.table(table, columns).to_pylist()), key=repr)

        def places(is_wanted):
            found = [(*place, digest(data)) for place, data in self.places.items() if is_wanted(data)]
            return sorted(found, key=repr)

        for table in ("documents", "maps", "structure"):
            assert rows(table, "source_sha256") == sorted((digest(data),) for data in self.documents)
        assert rows("sources", "uri", "record", "source_sha256") == places(self.is_sound)
        rejects = [
            row[:3] for row in rows("rejects", "uri", "record", "source_sha256", "code") if row[3] != "Erased"
        ]
        assert rejects == places(lambda data: data.endswith(b"\0") and data not in self.erased)
        for data in self.rng.sample(sorted(self.documents), min(len(self.documents), 2)):
            assert corpus.source_bytes(digest(data)) == data


@pytest.mark.parametrize("seed", range(int(os.environ.get("BYTECITE_SEEDS", "1"))))
def test_any_history_leaves_the_rows_that_a_dictionary_predicts(tmp_path, monkeypatch, seed):
    for module in (edit, staging, compaction):
        monkeypatch.setattr(module, "GROUP_ROWS", 16)
    monkeypatch.setattr(compaction, "_MERGED_AT_ONCE", 3)
    model = Model(tmp_path, random.Random(seed))
    steps = [model.ingest, model.ingest, model.sync, model.erase, model.compact]
    for step in [model.ingest, *model.rng.choices(steps, k=STEPS)]:
        step()
        model.check()
    words = [data.split()[0].decode() for data in model.erased if not data.endswith(b"\0")]
    assert holders(model.corpus, *words) == []
