"""What differs between a corpus now and as an earlier run left it."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from bytecite.columns.arrow import numbers_from_arrow, numbers_to_arrow
from bytecite.schemas.tables import KEY, TABLES, conform, with_values
from bytecite.store.errors import NotFound
from bytecite.store.snapshot import Snapshot, among, joined

CHANGES = pa.schema(
    dict.fromkeys(
        ("change", "uri", "record", *KEY, "previous_sha256", "previous_recipe_id", "stage"), pa.string()
    )
)

_PLACE = ["uri", "record"]
_HOLDING = [*_PLACE, *KEY]


def changes(snapshot: Snapshot, since: str | None) -> pa.Table:
    """A row for each place that was added, replaced or retired, each erased digest, and each restaged row.

    It is the net difference: a place that came and went in between is not listed.
    """
    commit = _commit_of(snapshot, since)
    now = _after(snapshot, "sources", "since", commit, _HOLDING)
    history = _after(snapshot, "history", "until", commit, [*_HOLDING, "stage", "since"])
    then = history.filter(pc.and_kleene(history["stage"].is_null(), pc.less_equal(history["since"], commit)))
    now, then = _without(now, then, _HOLDING), _without(then, now, _HOLDING)
    previous = then.take(pc.index_in(joined(now, _PLACE), value_set=joined(then, _PLACE)))
    kinds = pc.if_else(previous["uri"].is_valid(), "replaced", "added")
    restaged = (
        history.filter(history["stage"].is_valid()).group_by([*KEY, "stage"], use_threads=False).aggregate([])
    )
    tables = [
        with_values(
            now,
            change=kinds,
            previous_sha256=previous["source_sha256"],
            previous_recipe_id=previous["recipe_id"],
        ),
        with_values(_without(then, now, _PLACE), change="retired"),
        with_values(_after(snapshot, "tombstones", "since", commit, ["source_sha256"]), change="erased"),
        with_values(restaged if since else restaged.slice(0, 0), change="restaged"),
    ]
    order = [(name, "ascending") for name in ("change", *_HOLDING)]
    return pa.concat_tables([conform(table, CHANGES) for table in tables]).sort_by(order)


def _commit_of(snapshot: Snapshot, run_id: str | None) -> int:
    if run_id is None:
        return -1
    match = re.fullmatch(r"([0-9]{1,12})(-[0-9a-f]{8})?", run_id)
    if not match or int(match[1]) > snapshot.manifest.number:
        raise NotFound(
            f"{run_id} is not a run of this corpus. Give the run_id that ingest or status printed."
        )
    return int(match[1])


def _after(snapshot: Snapshot, table: str, column: str, commit: int, columns: list[str]) -> pa.Table:
    scan = snapshot.scan(table, [*dict.fromkeys([*columns, column])])
    found = [
        rows.filter(numbers_to_arrow(numbers_from_arrow(rows[column]) > commit)).select(columns)
        for rows in scan
    ]
    return pa.concat_tables([TABLES[table].empty_table().select(columns), *found])


def _without(rows: pa.Table, others: pa.Table, names: list[str]) -> pa.Table:
    return rows.filter(pc.invert(among(joined(rows, names), joined(others, names))))
