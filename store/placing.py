"""Bringing `sources`, `rejects` and their history up to date with what a wave saw at each URI.

Rows pass through a few row groups at a time. Only a hash of each replaced row is held throughout.
"""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bytecite.boundary.digests import sha256
from bytecite.columns.arrow import (
    labels_from_arrow,
    labels_to_arrow,
    numbers_from_arrow,
    numbers_to_arrow,
    texts_from_arrow,
)
from bytecite.columns.texts import Int64s
from bytecite.errors import Code
from bytecite.schemas.tables import KEY, with_values
from bytecite.store.edit import Edit
from bytecite.store.erasure import forget_erased
from bytecite.store.manifest import Group, Part
from bytecite.store.readings import fates_of
from bytecite.store.snapshot import joined, tally
from bytecite.store.staged import Wave
from bytecite.store.summary import Summary
from bytecite.store.unlisting import is_at, is_failure, is_failure_at, unlist


def place(edit: Edit, staged: list[Part], wave: Wave) -> Summary:
    """Replace all rows at each URI that was read to its end. One that could not be read keeps its rows."""
    summary, records, unreadable = _survey(edit, staged)
    fates = fates_of(edit.base, wave.readings, records, unreadable)
    planned = {reading.uri for reading in wave.readings}
    replaced = fates.complete | set(wave.gone) | (records.keys() - planned - unreadable)
    groups = edit.base.groups_by_uri([*replaced, *fates.waiting, *unreadable])
    revision = _Revision(
        edit, [group for group in groups if group.kind == "sources"], replaced, wave.began_after
    )

    fingerprints = {reading.uri: reading.fingerprint for reading in wave.readings}
    reported: set[str] = set()
    for rows in _scan(edit, staged):
        rows = _stamp(rows, fingerprints, edit.number)
        edit.append("pending", _at(rows, fates.waiting))
        if unreadable:
            failures = rows.filter(is_failure(rows))
            edit.append("rejects", _once_each(with_values(failures, record=None, line=None), reported))
        revision.add(_once_each(_at(rows, replaced), reported))
    pending = [group.parts["pending"] for group in groups if group.kind == "pending"]
    for rows in _scan(edit, pending if fates.resumed & fates.complete else []):
        revision.add(_at(rows, fates.resumed & fates.complete))

    summary.unchanged += revision.unchanged
    summary.retired = revision.retire()
    read = replaced | fates.waiting
    unlist(
        edit, groups, "rejects", lambda rows: pc.or_(is_at(rows, replaced), is_failure_at(rows, unreadable))
    )
    unlist(edit, groups, "quarantine", lambda rows: is_at(rows, replaced))
    unlist(edit, groups, "files", lambda rows: is_at(rows, read))
    not_continued = read - (fates.waiting & fates.resumed)
    unlist(edit, groups, "pending", lambda rows: is_at(rows, not_continued))
    if fates.files:
        edit.append("files", fates.files)
    return summary


class _Revision:
    """The new rows of some URIs, against the old. A place that holds the same document keeps its `since`."""

    def __init__(self, edit: Edit, groups: list[Group], uris: set[str], began_after: int) -> None:
        self._edit, self._uris, self._began_after = edit, uris, began_after
        self._groups: list[Group] = []
        hashes, since = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
        for group in groups:
            rows = _at(edit.base.open(group.parts["sources"]).read(["uri", "record", *KEY, "since"]), uris)
            if len(rows):
                self._groups.append(group)
                hashes.append(_hashes(rows))
                since.append(numbers_from_arrow(rows["since"]))
        self._hashes, firsts = np.unique(np.concatenate(hashes), return_index=True)
        self._since = np.concatenate(since)[firsts]
        self._is_kept = np.zeros(len(firsts), np.bool_)
        self._names: list[Int64s] = [np.empty(0, np.int64)]
        self.unchanged = 0

    def add(self, rows: pa.Table) -> None:
        if not len(rows):
            return
        edit = self._edit
        if self._groups:
            self._names.append(_hashes(rows, ("uri", "record")))
        if rows["code"].null_count < len(rows):
            edit.append("rejects", rows.filter(rows["code"].is_valid()))
            edit.append("quarantine", rows.filter(rows["payload"].is_valid()))
            rows = rows.filter(rows["code"].is_null())
        since = np.full(len(rows), edit.number)
        if self._groups and len(rows):
            hashes = _hashes(rows)
            slots = np.minimum(self._hashes.searchsorted(hashes), len(self._hashes) - 1)
            is_same = self._hashes[slots] == hashes
            self._is_kept[slots[is_same]] = True
            since[is_same] = self._since[slots[is_same]]
            # The planner has already counted the ranges that an earlier run read.
            self.unchanged += int((is_same & (numbers_from_arrow(rows["since"]) > self._began_after)).sum())
        edit.append("sources", with_values(rows, since=numbers_to_arrow(since)))

    def retire(self) -> int:
        """Take the old rows out, and record those that ended. Return how many places are gone for good."""
        names, retired = np.concatenate(self._names), 0

        def without_old(rows: pa.Table) -> pa.Table:
            nonlocal retired
            is_old = is_at(rows, self._uris)
            if len(old := rows.filter(is_old)):
                ended = old.filter(numbers_to_arrow(~self._is_kept[self._hashes.searchsorted(_hashes(old))]))
                self._edit.append("history", with_values(ended, until=self._edit.number))
                retired += (
                    int((~np.isin(_hashes(ended, ("uri", "record")), names)).sum()) if len(ended) else 0
                )
            return rows.filter(pc.invert(is_old))

        if self._groups:
            # What changed tonight may change tomorrow, and would take the older rows with it each time.
            self._edit.end_group("sources")
            self._edit.rewrite(self._groups, without_old)
        return retired


def _survey(edit: Edit, staged: list[Part]) -> tuple[Summary, Counter[str], set[str]]:
    """Count the staged rows, in all and by URI, and find the URIs that could not be read."""
    summary, records, unreadable = Summary(), Counter[str](), set[str]()
    for rows in _scan(edit, staged, ["uri", "source_sha256", "code"]):
        summary.sources += len(rows)
        records.update(tally(rows["uri"]))
        summary.rejects.update(tally(rows["code"].drop_null()))
        unreadable.update(rows["uri"].filter(is_failure(rows)).to_pylist())
    if repeats := summary.rejects[Code.UNREADABLE] - len(unreadable):  # each piece of a file reports it
        summary.sources -= repeats
        summary.rejects[Code.UNREADABLE] -= repeats
    return summary, records, unreadable


def _scan(edit: Edit, parts: Iterable[Part], columns: list[str] | None = None) -> Iterator[pa.Table]:
    """Rows of places, with erased sources turned into rejects that hold nothing but the digest."""
    for part in parts:
        for rows in edit.base.open(part).scan(columns):
            yield forget_erased(rows, edit.base.tombstones)


def _stamp(rows: pa.Table, fingerprints: dict[str, str], commit: int) -> pa.Table:
    if not fingerprints:
        return with_values(rows, since=commit)
    uris, picks = labels_from_arrow(rows["uri"])
    return with_values(
        rows, since=commit, fingerprint=labels_to_arrow([fingerprints.get(uri, "") for uri in uris], picks)
    )


def _once_each(rows: pa.Table, reported: set[str]) -> pa.Table:
    """Keep one row for a URI that is one source, as when a message comes twice in one commit."""
    if not rows["line"].null_count:
        return rows
    is_repeat = np.zeros(len(rows), np.bool_)
    uris = rows["uri"].to_pylist()
    for row in np.flatnonzero(numbers_from_arrow(rows["line"].is_null())).tolist():
        is_repeat[row] = uris[row] in reported
        reported.add(uris[row])
    return rows.filter(numbers_to_arrow(~is_repeat)) if is_repeat.any() else rows


def _at(rows: pa.Table, uris: set[str]) -> pa.Table:
    is_there = is_at(rows, uris)
    return rows.filter(is_there) if is_there.false_count else rows


def _hashes(rows: pa.Table, names: tuple[str, ...] = ("uri", "record", *KEY)) -> Int64s:
    return sha256(texts_from_arrow(joined(rows, names))).view(np.int64)[:, 0].copy()
