"""A worker's side of a write: stage the rows that the corpus lacks, and report what was staged."""

import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from bytecite.columns.arrow import numbers_from_arrow, numbers_to_arrow
from bytecite.schemas.tables import KEY, STAGE_TABLES
from bytecite.store.document_rows import document_rows, map_rows, place_rows, stage_rows, with_ids
from bytecite.store.edit import GROUP_BYTES, GROUP_ROWS, new_group
from bytecite.store.erasure import forget_erased
from bytecite.store.manifest import Part
from bytecite.store.part_writer import PartWriter
from bytecite.store.snapshot import Snapshot, Snapshots, among, joined
from bytecite.store.staged import Staged

Mask = NDArray[np.bool_]

_MOST_CLAIMS = 1 << 19


class Claims:
    """The documents that workers have undertaken to stage. Share it only where no worker is ever retried."""

    def __init__(self) -> None:
        self._keys: set[str] = set()
        self._round = 0
        self._lock = threading.Lock()

    def claim(self, keys: list[str]) -> tuple[Mask, int]:
        """Which of `keys` nobody had claimed in this round, and the round. Rounds bound the memory."""
        with self._lock:
            if len(self._keys) > _MOST_CLAIMS:
                self._keys.clear()
                self._round += 1
            claimed = self._keys
            is_free = [key not in claimed and not claimed.add(key) for key in keys]  # type: ignore[func-returns-value]
            return np.array(is_free, np.bool_), self._round


def lacking(snapshot: Snapshot, rows: pa.Table, methods: Mapping[str, pa.Array]) -> dict[str, Mask]:
    """For `documents`, which keys of `rows` are not stored. For each stage, which have another method."""
    needs = {"documents": np.ones(len(rows), np.bool_)}
    for table, wanted in methods.items():
        stored = snapshot.by_digest(table, rows["source_sha256"], [*KEY, "method_id"])
        if not len(stored):
            needs[table] = np.ones(len(rows), np.bool_)
            continue
        if table == "structure":
            needs["documents"] = ~numbers_from_arrow(among(joined(rows), joined(stored)))
        sought = joined(rows.select(list(KEY)).append_column("method_id", wanted), stored.column_names)
        needs[table] = ~numbers_from_arrow(among(sought, joined(stored, stored.column_names)))
    return needs


class Stager:
    """Takes finished batches, and stages their parts under one writer's id."""

    def __init__(self, snapshots: Snapshots, writer_id: str, claims: Claims | None = None) -> None:
        self._snapshots, self._writer_id, self._claims = snapshots, writer_id, claims or Claims()
        self._staged, self._round = Staged(), 0
        self._documents: dict[str, PartWriter] = {}
        self._others: dict[str, PartWriter] = {}
        # Parts go to storage on another thread, while this one gets on with the next batch.
        self._uploader = ThreadPoolExecutor(1)
        self._upload: Future[None] | None = None

    def add(self, batch: pa.RecordBatch) -> None:
        rows = with_ids(batch, self._staged.definitions)
        erased = self._snapshots.read(lambda now: now.tombstones)
        self._write(self._others, "pending", forget_erased(place_rows(rows), erased))
        has_text = numbers_from_arrow(rows["error_code"].is_null()) & (
            numbers_from_arrow(rows["normalized_bytes"]) > 0
        )
        if has_text.any():
            self._add_documents(rows, has_text, erased)
        if _is_full(self._documents):
            self._seal_documents()
        for table in [table for table, writer in self._others.items() if _is_full({table: writer})]:
            self._seal_other(table)

    def finish(self) -> Staged:
        with self._uploader:
            self._seal_all()
            self._wait()
        return self._staged

    def _add_documents(self, rows: pa.Table, is_wanted: Mask, erased: pa.Array) -> None:
        stages = [table for table in STAGE_TABLES if f"{table}_method_id" in rows.column_names]
        keys = _only(rows.select([*KEY, *(f"{table}_method_id" for table in stages)]), is_wanted)
        methods = {table: keys[f"{table}_method_id"] for table in stages}
        needs = self._snapshots.read(lambda now: lacking(now, keys, methods))
        is_ours, round = self._claims.claim(joined(keys).to_pylist())
        is_ours &= ~numbers_from_arrow(among(keys["source_sha256"], erased))
        if round != self._round:  # a commit drops what repeats between parts, but not within one
            self._seal_all()
            self._round = round

        def picked(mask: Mask) -> pa.Table:
            spread = is_wanted.copy()
            spread[is_wanted] = is_ours & mask
            return _only(rows, spread)

        if len(fresh := picked(needs["documents"])):
            self._write(self._documents, "documents", document_rows(fresh))
            self._write(self._documents, "maps", map_rows(fresh))
            for table in stages:
                self._write(self._documents, table, stage_rows(table, fresh))
        for table in stages:
            if (is_stale := needs[table] & ~needs["documents"]).any():
                self._write(self._others, table, stage_rows(table, picked(is_stale)))

    def _write(self, writers: dict[str, PartWriter], table: str, rows: pa.Table) -> None:
        if len(rows):
            if table not in writers:
                writers[table] = PartWriter(table)
            writers[table].write(rows)

    def _seal_all(self) -> None:
        self._seal_documents()
        for table in list(self._others):
            self._seal_other(table)

    def _seal_documents(self) -> None:
        writers, self._documents = self._documents, {}
        if writers:
            self._send(lambda: self._staged.groups.append(new_group([*map(self._stage, writers.values())])))

    def _seal_other(self, table: str) -> None:
        writer = self._others.pop(table)
        parts = self._staged.places if table == "pending" else self._staged.updates
        # The commit writes these rows anew, so they need not be durable.
        self._send(lambda: parts.append(self._stage(writer, durable=False)))

    def _stage(self, writer: PartWriter, durable: bool = True) -> Part:
        return writer.stage(self._snapshots.objects, self._writer_id, durable=durable)

    def _send(self, upload: Callable[[], None]) -> None:
        self._wait()
        self._upload = self._uploader.submit(upload)

    def _wait(self) -> None:
        if self._upload:
            self._upload.result()


def _only(rows: pa.Table, mask: Mask) -> pa.Table:
    return rows if mask.all() else rows.filter(numbers_to_arrow(mask))


def _is_full(writers: Mapping[str, PartWriter]) -> bool:
    rows = next((writer.rows for writer in writers.values()), 0)
    return rows >= GROUP_ROWS or sum(writer.raw_size for writer in writers.values()) >= GROUP_BYTES
