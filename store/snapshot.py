"""The rows of a corpus as of one commit."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bytecite.columns.arrow import numbers_from_arrow, one_array, strings
from bytecite.schemas.tables import DOCUMENT_TABLES, KEY, TABLES
from bytecite.store.errors import CorpusError, Missing
from bytecite.store.index import DOCUMENTS_BY_DIGEST, PLACES_BY_DIGEST, Index, digest_keys, uri_keys
from bytecite.store.manifest import Group, Manifest, Part, latest_manifest
from bytecite.store.objects import Objects
from bytecite.store.part_reader import Names, PartReader

Result = TypeVar("Result")
Strings: TypeAlias = pa.Array | pa.ChunkedArray

_PINNED_PARTS = 128


def joined(rows: pa.Table, names: Sequence[str] = tuple(KEY)) -> pa.Array:
    """Several string columns as one, to compare rows by. A null reads as empty."""
    columns = [rows[name] for name in names]
    return one_array(pc.binary_join_element_wise(*columns, strings(["\0"])[0], null_handling="replace"))


def among(values: Strings, wanted: Strings) -> pa.Array:
    return one_array(pc.is_in(values, value_set=one_array(wanted), skip_nulls=True))


def tally(values: Strings) -> dict[str, int]:
    counted = values.value_counts()
    return dict(zip(counted.field("values").to_pylist(), counted.field("counts").to_pylist(), strict=True))


class Snapshot:
    def __init__(self, objects: Objects, manifest: Manifest, index: Index) -> None:
        self.objects, self.manifest, self.index = objects, manifest, index

    def open(self, part: Part) -> PartReader:
        return PartReader(self.objects, part)

    def table(self, name: str, columns: Names = None) -> pa.Table:
        found = {reader.part: reader.read(columns) for reader in self._readers(name)}
        return _together(name, columns, [found[part] for part in self.manifest.parts(name)])

    def scan(self, name: str, columns: Names = None) -> Iterator[pa.Table]:
        return (rows for reader in self._readers(name) for rows in reader.scan(columns))

    def _readers(self, name: str) -> Iterator[PartReader]:
        """Open the smallest parts now, since commits replace those, and the rest in turn."""
        parts = sorted(self.manifest.parts(name), key=lambda part: part.size)
        pinned = {reader.part: reader for reader in self.objects.each(self.open, parts[:_PINNED_PARTS])}
        return (pinned.pop(part) if part in pinned else self.open(part) for part in parts)

    def by_digest(self, name: str, digests: Strings, columns: Names = None) -> pa.Table:
        """A table's rows for some whole digests, in no order."""
        return _together(name, columns, [rows for _, rows in self.groups_by_digest(name, digests, columns)])

    def groups_by_digest(
        self, name: str, digests: Strings, columns: Names = None
    ) -> Iterator[tuple[Group, pa.Table]]:
        """Each group that has rows for some digests, and those rows."""
        read = columns and list(dict.fromkeys(["source_sha256", *columns]))
        space = DOCUMENTS_BY_DIGEST if name in DOCUMENT_TABLES else PLACES_BY_DIGEST
        candidates = self.index.find(self.manifest, digest_keys(digests, space))
        wanted = functools.cache(lambda: set(digests.to_pylist()))
        for group, numbers in candidates:
            if name not in group.parts:
                continue
            reader = self.open(group.parts[name])
            if name == "chunks" or reader.part.rows != group.rows:
                held = reader.read(["source_sha256"])["source_sha256"]
                numbers = np.flatnonzero(numbers_from_arrow(among(held, digests)))
            rows = reader.take(numbers, read)
            if not wanted().issuperset(rows["source_sha256"].to_pylist()):
                rows = rows.filter(among(rows["source_sha256"], digests))
            if len(rows):
                yield group, rows.select(columns) if columns else rows

    def groups_by_uri(self, uris: Sequence[str]) -> list[Group]:
        """The groups of places that may hold any of `uris`."""
        return [group for group, _ in self.index.find(self.manifest, uri_keys(uris))]

    def by_uri(self, name: str, uris: Sequence[str], columns: Names = None) -> pa.Table:
        read, wanted, found = columns and list(dict.fromkeys(["uri", *columns])), strings(uris), []
        for group in self.groups_by_uri(uris):
            if name in group.parts:
                found += [
                    rows.filter(among(rows["uri"], wanted))
                    for rows in self.open(group.parts[name]).scan(read)
                ]
        return _together(name, columns, [rows.select(columns) if columns else rows for rows in found])

    @functools.cached_property
    def tombstones(self) -> pa.Array:
        return _tombstones(self.objects, tuple(self.manifest.parts("tombstones")))


class Snapshots:
    """The newest snapshot of a corpus, whenever it is asked for."""

    def __init__(self, objects: Objects) -> None:
        self.objects = objects
        self._index = Index(objects)
        self._known: Manifest | None = None

    def latest(self) -> Snapshot:
        manifest = latest_manifest(self.objects, self._known)
        if manifest is None:
            raise CorpusError(f"There is no corpus at {self.objects.url}. `bytecite ingest --to` makes one.")
        return self.learn(manifest)

    def learn(self, manifest: Manifest) -> Snapshot:
        if manifest is not self._known:
            self._known = manifest
            self._index.forget_all_but(manifest)
        return Snapshot(self.objects, manifest, self._index)

    def read(self, query: Callable[[Snapshot], Result]) -> Result:
        """Answer from one commit. If a later one removes a part under the query, it starts again."""
        while True:
            snapshot = self.latest()
            try:
                return query(snapshot)
            except Missing:
                if self.latest().manifest.number == snapshot.manifest.number:
                    raise


def _together(name: str, columns: Names, tables: list[pa.Table]) -> pa.Table:
    if tables:
        return pa.concat_tables(tables)
    empty = pa.Table.from_batches([], TABLES[name])
    return empty.select(columns) if columns else empty


@functools.lru_cache(2)
def _tombstones(objects: Objects, parts: tuple[Part, ...]) -> pa.Array:
    found = [PartReader(objects, part).read(["source_sha256"]) for part in parts]
    return one_array(_together("tombstones", ["source_sha256"], found)["source_sha256"])
