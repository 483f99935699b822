"""Destroying every trace of a source but its digest."""

import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from bytecite.columns.arrow import strings
from bytecite.errors import Code
from bytecite.schemas.tables import with_values
from bytecite.store.edit import Edit
from bytecite.store.errors import NotFound
from bytecite.store.index import PLACE_TABLES
from bytecite.store.manifest import Group
from bytecite.store.naming import DIGEST, at_place, readings_of
from bytecite.store.objects import Objects
from bytecite.store.snapshot import among

if TYPE_CHECKING:
    from bytecite.store.writer import Writer

_PATIENCE_SECONDS = 10
_POLL_SECONDS = 0.05
_IN_PLACE_OF_ERASED = {
    "code": Code.ERASED.value,
    "message": "This source was erased, and is not stored again.",
    **dict.fromkeys(("record", "fields", "offset", "payload", "recipe_id")),
}


class Erasure(NamedTuple):
    """`incomplete` says what may still hold the content, and until when. It is empty when nothing does."""

    digests: list[str]
    documents: int
    incomplete: list[str]


def erase(writer: "Writer", spellings: Sequence[str]) -> Erasure:
    """Erase a whole digest, or every revision seen at the place that one of a name's `spellings` stands for.

    The tombstones are committed first, so that whichever writer comes next finishes an interrupted erasure.
    """
    digest = spellings[0].lower() if DIGEST.fullmatch(spellings[0]) else None
    (digests, documents), _ = writer.commit(lambda edit: _condemn(edit, digest, readings_of(spellings)))
    finish_erasing(writer)
    notes = _wait_for_staged_parts(writer, strings(digests)), writer.objects.retention()
    return Erasure(digests, documents, [note for note in notes if note])


def finish_erasing(writer: "Writer") -> None:
    if writer.snapshots.latest().manifest.erasing:
        writer.commit(_purge)


def forget_erased(places: pa.Table, tombstones: pa.Array) -> pa.Table:
    """Turn the rows of erased sources into rejects that hold nothing of them but the digest."""
    is_erased = among(places["source_sha256"], tombstones)
    if not is_erased.true_count:
        return places
    values = {name: value for name, value in _IN_PLACE_OF_ERASED.items() if name in places.column_names}
    forgotten = with_values(places.filter(is_erased), **values)
    return pa.concat_tables([places.filter(pc.invert(is_erased)), forgotten])


def _condemn(edit: Edit, digest: str | None, places: list[tuple[str, str | None]]) -> tuple[list[str], int]:
    digests = [digest] if digest else _condemn_place(edit, places)
    wanted = strings(digests)
    fresh = wanted.filter(pc.invert(among(wanted, edit.base.tombstones)))
    documents = len(edit.base.by_digest("documents", wanted, ["recipe_id"]))
    if digest and len(fresh) and not documents and not len(edit.base.by_digest("rejects", wanted, ["uri"])):
        raise NotFound(f"No source has the digest {digest}. Nothing was erased.")
    edit.append("tombstones", with_values(pa.table({"source_sha256": fresh}), since=edit.number))
    edit.manifest.erasing = sorted({*edit.manifest.erasing, *digests})
    return digests, documents


def _condemn_place(edit: Edit, places: list[tuple[str, str | None]]) -> list[str]:
    """Return the digests seen at a place, and drop its rows that have none."""
    for uri, record in places:
        tables = ("sources", "rejects", "history", "pending")
        seen = [at_place(edit.base, table, uri, record)["source_sha256"] for table in tables]
        if any(digests.null_count for digests in seen):
            _drop_without_digest(edit, uri, record)
        if any(map(len, seen)):
            return sorted({digest for digests in seen for digest in digests.drop_null().to_pylist()})
    raise NotFound(
        f"The corpus holds nothing from {places[0][0]}: it was never there, or has been erased. "
        "erase takes a URI or a whole digest, never a prefix."
    )


def _drop_without_digest(edit: Edit, uri: str, record: str | None) -> None:
    def is_there(rows: pa.Table) -> pa.Array:
        found = pc.and_(among(rows["uri"], strings([uri])), rows["source_sha256"].is_null())
        # `quarantine` has no record, since a message's URI holds one source.
        if record is None or "record" not in rows.column_names:
            return found
        return pc.and_(found, among(rows["record"], strings([record])))

    groups = edit.base.groups_by_uri([uri])
    _drop(edit, [group for group in groups if group.kind in ("rejects", "pending", "quarantine")], is_there)
    _forget_files(edit, [uri])


def _purge(edit: Edit) -> None:
    digests, base = strings(edit.manifest.erasing), edit.base
    edit.manifest.erasing = []
    uris: set[str] = set()
    for table in ("documents", *(table for table in PLACE_TABLES if table != "files")):
        found = list(
            base.groups_by_digest(table, digests, ["source_sha256" if table == "documents" else "uri"])
        )
        _drop(edit, [group for group, _ in found], lambda rows: among(rows["source_sha256"], digests))
        if table in ("sources", "rejects", "pending"):
            uris.update(uri for _, rows in found for uri in rows["uri"].to_pylist())
    _forget_files(edit, sorted(uris))


def _forget_files(edit: Edit, uris: list[str]) -> None:
    """The next run reads these files again, and so reports what it leaves out of them."""
    groups = [group for group in edit.base.groups_by_uri(uris) if group.kind == "files"]
    _drop(edit, groups, lambda rows: among(rows["uri"], strings(uris)))


def _drop(edit: Edit, groups: list[Group], is_doomed: Callable[[pa.Table], pa.Array]) -> None:
    for group in groups:
        edit.rewrite([group], lambda rows: rows.filter(pc.invert(is_doomed(rows))))


def _wait_for_staged_parts(writer: "Writer", digests: pa.Array) -> str | None:
    """A part that a live writer staged before the erasure holds the source until that writer commits."""

    def staged() -> list[str]:
        return [key for folder in writer.sweep() for key in writer.staged_in(folder)]

    deadline = time.monotonic() + _PATIENCE_SECONDS
    waiting = {key for key in staged() if _may_hold(writer.objects, key, digests)}
    while waiting and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
        waiting.intersection_update(staged())
    if waiting:
        return "Another writer has staged the source, until it commits or a later run clears its parts."
    return None


def _may_hold(objects: Objects, key: str, digests: pa.Array) -> bool:
    try:
        with objects.open(key) as source:
            file = pq.ParquetFile(source)
            if "source_sha256" not in file.schema_arrow.names:
                return False
            return bool(among(file.read(["source_sha256"])["source_sha256"], digests).true_count)
    except (OSError, pa.ArrowException):  # it is half written, or has just gone
        return True
