"""Destroying every trace of a source but its digest."""

import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from bytecite.columns.arrow import strings
from bytecite.schemas.tables import with_values
from bytecite.store.edit import Edit
from bytecite.store.errors import NotFound
from bytecite.store.index import PLACE_TABLES
from bytecite.store.manifest import Group
from bytecite.store.naming import DIGEST, at_place, readings_of
from bytecite.store.snapshot import among

if TYPE_CHECKING:
    from bytecite.store.writer import Writer

_PATIENCE_SECONDS = 10
_POLL_SECONDS = 0.05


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
    incomplete = [note for note in (_wait_for_staged_parts(writer), writer.objects.retention()) if note]
    return Erasure(digests, documents, incomplete)


def finish_erasing(writer: "Writer") -> None:
    if writer.snapshots.latest().manifest.erasing:
        writer.commit(_purge)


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
        seen = [
            at_place(edit.base, table, uri, record) for table in ("sources", "rejects", "history", "pending")
        ]
        if not any(map(len, seen)):
            continue

        def is_there(rows: pa.Table, uri: str = uri, record: str | None = record) -> pa.Array:
            found = pc.and_(among(rows["uri"], strings([uri])), rows["source_sha256"].is_null())
            return found if record is None else pc.and_(found, among(rows["record"], strings([record])))

        tables = ("rejects", "pending") if record else ("rejects", "pending", "quarantine")
        _drop(edit, [group for group in edit.base.groups_by_uri([uri]) if group.kind in tables], is_there)
        return sorted({digest for rows in seen for digest in rows["source_sha256"].drop_null().to_pylist()})
    advice = "erase takes a URI or a whole digest, never a prefix"
    raise NotFound(f"The corpus has seen no source at {places[0][0]}; {advice}. Nothing was erased.")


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
    # The next run reads these files again, and so reports what it leaves out of them.
    files = [group for group in base.groups_by_uri(sorted(uris)) if group.kind == "files"]
    _drop(edit, files, lambda rows: among(rows["uri"], strings(sorted(uris))))


def _drop(edit: Edit, groups: list[Group], is_doomed: Callable[[pa.Table], pa.Array]) -> None:
    for group in groups:
        edit.rewrite([group], lambda rows: rows.filter(pc.invert(is_doomed(rows))))


def _wait_for_staged_parts(writer: "Writer") -> str | None:
    """A part that a live writer staged before the erasure may hold the source until that writer commits."""

    def staged() -> set[str]:
        return {
            key for folder in writer.sweep() for key in writer.objects.keys(folder) if key.endswith(".staged")
        }

    deadline, waiting = time.monotonic() + _PATIENCE_SECONDS, staged()
    while waiting and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
        waiting &= staged()
    if waiting:
        return "Another writer has staged parts that may hold the source, until it commits or a later run clears them."
    return None
