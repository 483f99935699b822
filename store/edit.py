"""One commit in the making: groups added, rewritten and removed."""

import secrets
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from bytecite.columns.texts import Int64s
from bytecite.schemas.tables import PUBLIC_TABLES, TABLES, conform
from bytecite.store.index import entries_of, sorted_run
from bytecite.store.manifest import Group, Manifest, Part
from bytecite.store.part_writer import PartWriter
from bytecite.store.snapshot import Snapshot

GROUP_BYTES = 64 << 20
GROUP_ROWS = 1 << 17

_RUN_ENTRIES = 1 << 21
_KEPT_RECEIPTS = 64

Rewrite = Callable[[pa.Table], pa.Table]


def new_group(parts: Iterable[Part]) -> Group:
    id = secrets.randbits(52)  # it stays exact in any JSON reader
    return Group(id, {part.table: part for part in parts})


class Edit:
    """Changes to `base`. Its parts are staged as it goes, and nobody sees them before its manifest exists."""

    def __init__(self, base: Snapshot, writer_id: str) -> None:
        self.base, self.writer_id = base, writer_id
        old = base.manifest
        self.manifest = replace(
            old,
            number=old.number + 1,
            groups=dict(old.groups),
            definitions=dict(old.definitions),
            added=[],
            removed=[],
        )
        self.written: list[Part] = []
        self._filling: dict[str, tuple[PartWriter, list[tuple[Int64s, Int64s]]]] = {}
        self._entries: list[Int64s] = []

    @property
    def number(self) -> int:
        return self.manifest.number

    def append(self, table: str, rows: pa.Table | dict[str, pa.Array]) -> None:
        """Add rows to a table whose parts stand alone."""
        rows = conform(rows, TABLES[table])
        if not len(rows):
            return
        if table not in self._filling:
            self._filling[table] = PartWriter(table), []
        writer, entries = self._filling[table]
        entries += entries_of(table, rows, writer.rows)
        writer.write(rows)
        if writer.rows >= GROUP_ROWS or writer.raw_size >= GROUP_BYTES:
            self.end_group(table)

    def end_group(self, table: str) -> None:
        """Stage the rows appended to a table so far, as a group of their own."""
        if table in self._filling:
            writer, entries = self._filling.pop(table)
            self._enter(new_group([self._stage(writer)]), entries)

    def add(self, group: Group, keys: pa.Table) -> None:
        """Add a staged group of documents, whose first part has the digests in `keys`."""
        self._enter(group, entries_of(group.kind, keys, 0))

    def remove(self, group: Group) -> None:
        del self.manifest.groups[group.id]

    def rewrite(self, groups: list[Group], rewrite: Rewrite = lambda rows: rows) -> None:
        """Replace groups of one kind by what `rewrite` makes of their rows. Documents end in one group."""
        for group in groups:
            self.manifest.groups.pop(group.id, None)
        if groups[0].kind != "documents":
            for group in groups:
                for rows in self.base.open(group.parts[group.kind]).scan():
                    self.append(group.kind, rewrite(rows))
            return
        parts = []
        for table in dict.fromkeys(table for group in groups for table in group.parts):
            readers = (self.base.open(group.parts[table]) for group in groups if table in group.parts)
            parts.append(self.stage(table, (rewrite(rows) for reader in readers for rows in reader.scan())))
        if parts[0].rows:
            self.add(
                new_group(part for part in parts if part.rows),
                self.base.open(parts[0]).read(["source_sha256"]),
            )

    def stage(self, table: str, tables: Iterable[pa.Table]) -> Part:
        writer = PartWriter(table)
        for rows in tables:
            writer.write(rows)
        return self._stage(writer)

    def seal(self) -> None:
        """Stage the rows and index entries that are still in memory."""
        for table in list(self._filling):
            self.end_group(table)
        self._stage_run()

    def finish(self, token: str) -> Manifest | None:
        """The manifest to publish, or None if nothing has changed. A definition counts only with a row."""
        self.seal()
        self._keep_tables_readable()
        old, new = self.base.manifest, self.manifest
        if (new.groups, new.flags, new.erasing) == (old.groups, old.flags, old.erasing):
            return None
        before, after = set(old.parts()), set(new.parts())
        others = [receipt for receipt in old.receipts.items() if receipt[0] != self.writer_id]
        new.added, new.removed = sorted(after - before), sorted(before - after)
        new.receipts = dict([*others[-_KEPT_RECEIPTS:], (self.writer_id, token)])
        return new

    def _stage(self, writer: PartWriter) -> Part:
        self.written.append(writer.stage(self.base.objects, self.writer_id))
        return self.written[-1]

    def _enter(self, group: Group, entries: Iterable[tuple[Int64s, Int64s]]) -> None:
        self.manifest.groups[group.id] = group
        self._entries += [
            np.stack([keys, np.full(len(keys), group.id), rows]) for keys, rows in entries if len(keys)
        ]
        if sum(entry.shape[1] for entry in self._entries) >= _RUN_ENTRIES:
            self._stage_run()

    def _stage_run(self) -> None:
        entries, self._entries = self._entries, []
        if entries:
            self._enter(new_group([self.stage("index", [sorted_run(*np.concatenate(entries, axis=1))])]), [])

    def _keep_tables_readable(self) -> None:
        """A glob needs a file to match, so a table has an empty part for as long as it has no other."""
        for table in PUBLIC_TABLES:
            groups = [group for group in self.manifest.groups.values() if table in group.parts]
            if not groups:
                self._enter(new_group([self.stage(table, [])]), [])
            elif len(groups) > 1:
                for placeholder in (group for group in groups if not group.rows):
                    self.remove(placeholder)
