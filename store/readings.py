"""What becomes of each file that a wave has read, whole or in part."""

from collections import Counter
from dataclasses import dataclass, field

import pyarrow as pa

from bytecite.schemas.tables import TABLES
from bytecite.store.snapshot import Snapshot
from bytecite.store.staged import Reading


@dataclass
class Fates:
    """Sets of URIs. A file's new places replace its old ones only when its last range is committed."""

    complete: set[str] = field(default_factory=set)
    waiting: set[str] = field(default_factory=set)
    resumed: set[str] = field(default_factory=set)
    """Those of the two sets above whose earlier ranges are in `pending`."""
    files: pa.Table | None = None


def fates_of(base: Snapshot, readings: list[Reading], records: Counter[str], unreadable: set[str]) -> Fates:
    """A range is dropped if it does not continue the last, as when another writer has read the same file."""
    continuing = [reading.uri for reading in readings if reading.start]
    earlier = {row["uri"]: row for row in base.by_uri("files", continuing).to_pylist()} if continuing else {}
    fates, rows = Fates(), []
    for uri, fingerprint, settings_id, size, start, stop in readings:
        if uri in unreadable:
            continue
        before = earlier.get(uri, {}) if start else {"records": 0}
        if start:
            if [before.get(name) for name in ("fingerprint", "settings_id", "read_to")] != [
                fingerprint,
                settings_id,
                start,
            ]:
                continue
            fates.resumed.add(uri)
        (fates.complete if stop == size else fates.waiting).add(uri)
        rows.append((uri, fingerprint, settings_id, size, stop, before["records"] + records[uri]))
    if rows:
        fates.files = pa.table([*map(list, zip(*rows, strict=True))], schema=TABLES["files"])
    return fates
