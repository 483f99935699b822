"""Taking out the rows at some URIs, and failures to read. An idle run uses it, so it has no kernel."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bytecite.columns.arrow import labels_from_arrow, numbers_to_arrow, strings
from bytecite.errors import Code
from bytecite.store.edit import Edit
from bytecite.store.manifest import Group
from bytecite.store.snapshot import Snapshot, among


def unlist(edit: Edit, groups: list[Group], table: str, is_outdated: Callable[[pa.Table], pa.Array]) -> None:
    """Rewrite those of a table's `groups` that have outdated rows."""
    columns = ["uri", "code"] if table == "rejects" else ["uri"]
    for group in groups:
        if group.kind == table and is_outdated(edit.base.open(group.parts[table]).read(columns)).true_count:
            edit.rewrite([group], lambda rows: rows.filter(pc.invert(is_outdated(rows))))


def forget_failures(edit: Edit, uris: list[str]) -> None:
    """Unlist earlier failures to read, and leave the other rows at those URIs."""
    settled = set(uris)
    unlist(edit, edit.base.groups_by_uri(uris), "rejects", lambda rows: is_failure_at(rows, settled))


def failed_uris(snapshot: Snapshot) -> list[str]:
    """Where the last attempt to read failed."""
    scan = snapshot.scan("rejects", ["uri", "code"])
    return [uri for rows in scan for uri in rows["uri"].filter(is_failure(rows)).to_pylist()]


def is_failure(rows: pa.Table) -> pa.Array:
    return among(rows["code"], strings([Code.UNREADABLE]))


def is_failure_at(rows: pa.Table, uris: set[str]) -> pa.Array:
    return pc.and_(is_at(rows, uris), is_failure(rows))


def is_at(rows: pa.Table, uris: set[str]) -> pa.Array:
    if not uris:
        return numbers_to_arrow(np.zeros(len(rows), np.bool_))
    seen, picks = labels_from_arrow(rows["uri"])
    return numbers_to_arrow(np.fromiter(map(uris.__contains__, seen), np.bool_, len(seen))[picks])
