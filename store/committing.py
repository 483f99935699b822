"""Turning what workers staged into one commit."""

import functools

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bytecite.columns.arrow import numbers_from_arrow, numbers_to_arrow
from bytecite.columns.texts import Int64s
from bytecite.schemas.tables import DOCUMENT_TABLES, KEY, STAGE_TABLES, with_values
from bytecite.store.edit import Edit
from bytecite.store.index import DOCUMENTS_BY_DIGEST, digest_keys
from bytecite.store.manifest import Group, Part
from bytecite.store.part_reader import open_part
from bytecite.store.placing import place
from bytecite.store.redirecting import redirect
from bytecite.store.snapshot import among, joined
from bytecite.store.staged import Staged, Wave
from bytecite.store.summary import Summary, run_id_for
from bytecite.store.writer import Writer


def commit_staged(writer: Writer, staged: Staged, wave: Wave) -> Summary:
    """Commit, and delete the staged parts that the commit did not take as they were."""

    def change(edit: Edit) -> Summary:
        edit.manifest.definitions |= staged.definitions | wave.definitions
        summary = _admit(edit, staged.groups)
        for part in staged.updates:
            summary.restaged += _restage(edit, part.table, edit.base.open(part).read())
        return summary + (
            redirect(edit, staged.places) if wave.redirects else place(edit, staged.places, wave)
        )

    summary, number = writer.commit(change)
    writer.discard(staged.parts())
    summary.run_id = run_id_for(number, writer.id)
    return summary


def _admit(edit: Edit, groups: list[Group]) -> Summary:
    """Add the documents that are neither stored, erased nor in an earlier group."""
    base, summary = edit.base, Summary()
    earlier: list[tuple[Part, Int64s]] = []
    for group in groups:
        # A manifest must never name a part that is not whole.
        base.objects.each(functools.partial(open_part, base.objects), [*group.parts.values()][1:])
        keys = base.open(group.parts["documents"]).read(list(KEY))
        digests, names = keys["source_sha256"], joined(keys)
        hashes = np.sort(digest_keys(digests, DOCUMENTS_BY_DIGEST))
        stored = base.by_digest("documents", digests, list(KEY))
        rivals = [base.open(part).read(list(KEY)) for part, others in earlier if _intersect(hashes, others)]
        is_taken = among(names, joined(pa.concat_tables([stored, *rivals])))
        loses = pc.or_(is_taken, among(digests, base.tombstones))
        earlier.append((group.parts["documents"], hashes))
        summary.ingested += loses.false_count
        if not loses.true_count:
            edit.add(group, keys)
        elif loses.false_count:
            edit.rewrite([group], functools.partial(_without, names=names.filter(loses)))
        if len(stored):
            summary.restaged += _restage_losers(edit, group, joined(stored))
    return summary


def _without(rows: pa.Table, names: pa.Array) -> pa.Table:
    return rows.filter(pc.invert(among(joined(rows), names)))


def _restage_losers(edit: Edit, group: Group, losers: pa.Array) -> int:
    """A writer that stored the same documents first may have run other later stages."""
    replaced, columns = 0, [*KEY, "method_id"]
    for table in (table for table in STAGE_TABLES if table in group.parts):
        reader = edit.base.open(group.parts[table])
        ours = reader.read(columns)
        theirs = edit.base.by_digest(table, ours["source_sha256"].unique(), columns)
        is_same = among(joined(ours, columns), joined(theirs, columns))
        differs = pc.and_not(among(joined(ours), losers), is_same)
        if differs.true_count:
            replaced += _restage(edit, table, reader.take(np.flatnonzero(numbers_from_arrow(differs))))
    return replaced


def _intersect(these: Int64s, those: Int64s) -> bool:
    return bool((those[np.minimum(those.searchsorted(these), len(those) - 1)] == these).any())


def _restage(edit: Edit, table: str, new: pa.Table) -> int:
    """Put a later stage's new rows in place of the old, leaving the other parts of each group as they are."""
    base, names, replaced = edit.base, joined(new), 0
    for found, _ in base.groups_by_digest("documents", new["source_sha256"].unique(), ["recipe_id"]):
        group = edit.manifest.groups[found.id]
        order = joined(base.open(group.parts["documents"]).read(list(KEY)))
        rows = new.filter(among(names, order))
        if not len(rows):
            continue
        changed = rows.select(list(KEY)).group_by(list(KEY), use_threads=False).aggregate([])
        if table in group.parts:
            old = base.open(group.parts[table]).read()
            rows = pa.concat_tables([_without(old, names), rows])
        places = numbers_from_arrow(pc.index_in(joined(rows), value_set=order))
        parts = group.parts | {
            table: edit.stage(table, [rows.take(numbers_to_arrow(np.argsort(places, kind="stable")))])
        }
        edit.manifest.groups[group.id] = Group(
            group.id, {name: parts[name] for name in DOCUMENT_TABLES if name in parts}
        )
        edit.append("history", with_values(changed, stage=table, until=edit.number))
        replaced += len(changed)
    return replaced
