"""Sorted runs that say which rows of which groups may hold a digest or a URI.

A key is 61 bits of a digest under a few bits that tell what is sought, so a hit is only a candidate, and the
caller compares the row itself. Entries of groups that are gone are ignored until a merge drops them.
"""

import hashlib
import json
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from bytecite.columns.arrow import numbers_from_arrow, numbers_to_arrow, one_array, texts_from_arrow
from bytecite.columns.texts import Int64s
from bytecite.schemas.tables import TABLES
from bytecite.store.manifest import Group, Manifest, Part
from bytecite.store.objects import Objects
from bytecite.store.part_reader import PartReader
from bytecite.store.part_writer import FENCES

DOCUMENTS_BY_DIGEST, PLACES_BY_DIGEST, PLACES_BY_URI = range(3)
PLACE_TABLES = ("sources", "rejects", "files", "pending", "history", "quarantine")

_HASH_BITS = 61
_HEX_DIGITS = 64
_CACHE_BYTES = 256 << 20
_MERGE_ROWS = 1 << 20


def digest_keys(digests: pa.Array | pa.ChunkedArray, space: int) -> Int64s:
    """The keys of whole hex digests, none of them null."""
    heads = texts_from_arrow(digests).data.reshape(-1, _HEX_DIGITS)[:, :16]
    return _keys(bytes.fromhex(heads.tobytes().decode()), space)


def uri_keys(uris: Iterable[str]) -> Int64s:
    return _keys(b"".join([hashlib.sha256(uri.encode()).digest()[:8] for uri in uris]), PLACES_BY_URI)


def entries_of(kind: str, rows: pa.Table, first_row: int) -> Iterator[tuple[Int64s, Int64s]]:
    """The keys and row numbers under which some rows of a group's first part are found."""
    if kind not in ("documents", *PLACE_TABLES):
        return
    if "source_sha256" in rows.column_names:
        digests = one_array(rows["source_sha256"])
        space = DOCUMENTS_BY_DIGEST if kind == "documents" else PLACES_BY_DIGEST
        yield (
            digest_keys(digests.drop_null(), space),
            first_row + np.flatnonzero(numbers_from_arrow(digests.is_valid())),
        )
    if "uri" in rows.column_names:
        keys = uri_keys(rows["uri"].unique().drop_null().to_pylist())
        yield keys, np.full(len(keys), first_row)


def sorted_run(keys: Int64s, groups: Int64s, rows: Int64s) -> pa.Table:
    order = np.argsort(keys)
    columns = [
        numbers_to_arrow(column[order], field.type)
        for column, field in zip((keys, groups, rows), TABLES["index"], strict=True)
    ]
    return pa.Table.from_arrays(columns, schema=TABLES["index"])


class Index:
    """Lookups in the runs of any manifest of one corpus. Runs are immutable, so what was read is kept."""

    def __init__(self, objects: Objects) -> None:
        self._objects = objects
        self._cache: OrderedDict[tuple[str, Any], Int64s] = OrderedDict()
        self._cached_bytes = 0
        self._lock = threading.Lock()

    def find(
        self, manifest: Manifest, lows: Int64s, highs: Int64s | None = None
    ) -> list[tuple[Group, Int64s]]:
        """The live groups that have entries with these keys, or in these inclusive ranges; and their rows."""
        order = np.argsort(lows)
        lows, highs = lows[order], (lows if highs is None else highs)[order]
        hits = (
            [hit for run in manifest.parts("index") for hit in self._search(run, lows, highs)]
            if len(lows)
            else []
        )
        if not hits:
            return []
        ids, rows = np.concatenate(hits, axis=1)
        order = np.argsort(ids)
        distinct, firsts = np.unique(ids[order], return_index=True)
        found = dict(zip(distinct.tolist(), np.split(rows[order], firsts[1:]), strict=True))
        return [(group, np.unique(found[id])) for id, group in manifest.groups.items() if id in found]

    def merged(self, manifest: Manifest, runs: list[Part]) -> Iterator[pa.Table]:
        """The live entries of several runs as one, a slice of the keys at a time."""
        readers = [PartReader(self._objects, run) for run in runs]
        fences = [_fences(reader) for reader in readers]
        every_first = np.sort(np.concatenate([firsts for firsts, _ in fences]))
        stride = max(len(every_first) * _MERGE_ROWS // sum(run.rows for run in runs), 1)
        lows = np.unique(every_first[::stride]).tolist()
        live = np.fromiter(manifest.groups, np.int64)
        for low, stop in zip(lows, [*lows[1:], np.iinfo(np.int64).max], strict=True):
            spans = (range(lasts.searchsorted(low), firsts.searchsorted(stop)) for firsts, lasts in fences)
            entries = pa.concat_tables(map(PartReader.row_groups, readers, spans))
            keys, groups, rows = map(numbers_from_arrow, entries.columns)
            kept = (keys >= low) & (keys < stop) & np.isin(groups, live)
            yield sorted_run(keys[kept], groups[kept], rows[kept])

    def forget_all_but(self, manifest: Manifest) -> None:
        live = {run.name for run in manifest.parts("index")}
        with self._lock:
            for name in [name for name in self._cache if name[0] not in live]:
                self._cached_bytes -= self._cache.pop(name).nbytes

    def _search(self, run: Part, lows: Int64s, highs: Int64s) -> Iterator[Int64s]:
        opened: list[PartReader] = []

        def reader() -> PartReader:
            opened[:] = opened or [PartReader(self._objects, run)]
            return opened[0]

        def read(number: int, columns: list[str]) -> Int64s:
            return np.array(
                [numbers_from_arrow(c) for c in reader().row_groups([number], columns).columns], np.int64
            )

        firsts, lasts = self._cached((run.name, "fences"), lambda: _fences(reader()))
        begins, stops = highs.searchsorted(firsts), lows.searchsorted(lasts, "right")
        for number in np.flatnonzero(begins < stops).tolist():
            sought = slice(begins[number], stops[number])
            (keys,) = self._cached((run.name, number), lambda: read(number, ["key"]))  # noqa: B023
            starts, ends = keys.searchsorted(lows[sought]), keys.searchsorted(highs[sought], "right")
            if (starts < ends).any():
                depth = np.bincount(starts, minlength=len(keys) + 1) - np.bincount(
                    ends, minlength=len(keys) + 1
                )
                targets = self._cached((run.name, ~number), lambda: read(number, ["group", "row"]))  # noqa: B023
                yield targets[:, np.cumsum(depth[:-1]) > 0]

    def _cached(self, name: tuple[str, Any], load: Callable[[], Int64s]) -> Int64s:
        with self._lock:
            if name not in self._cache:
                self._cache[name] = load()
                self._cached_bytes += self._cache[name].nbytes
            self._cache.move_to_end(name)
            while self._cached_bytes > _CACHE_BYTES:
                self._cached_bytes -= self._cache.popitem(last=False)[1].nbytes
            return self._cache[name]


def _keys(heads: bytes, space: int) -> Int64s:
    hashes: Int64s = (np.frombuffer(heads, ">u8") >> np.uint64(64 - _HASH_BITS)).astype(np.int64)
    return hashes | space << _HASH_BITS


def _fences(reader: PartReader) -> Int64s:
    """The first key of each row group, and the last."""
    return np.array(json.loads(reader.file.metadata.metadata[FENCES]), np.int64).T.copy()
