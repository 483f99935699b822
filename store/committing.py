"""Turning what workers staged into one commit."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bytecite.columns.arrow import numbers_from_arrow, numbers_to_arrow
from bytecite.columns.texts import Int64s
from bytecite.schemas.tables import DOCUMENT_TABLES, KEY, with_values
from bytecite.store.edit import Edit
from bytecite.store.index import DOCUMENTS_BY_DIGEST, digest_keys
from bytecite.store.manifest import Group, Part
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
        summary = Summary(ingested=_admit(edit, staged.groups))
        summary.restaged = sum(_restage(edit, part) for part in staged.updates)
        return summary + (
            redirect(edit, staged.places) if wave.redirects else place(edit, staged.places, wave)
        )

    summary, number = writer.commit(change)
    for part in staged.parts():  # a committed part has left staging by now
        writer.objects.delete(part.staged_path)
    summary.run_id = run_id_for(number, writer.id)
    return summary


def _admit(edit: Edit, groups: list[Group]) -> int:
    """Add the documents that are neither stored, erased nor in an earlier group. Return how many."""
    base, admitted = edit.base, 0
    earlier: list[tuple[Part, Int64s]] = []
    for group in groups:
        for part in group.parts.values():
            base.open(part)  # a manifest must never name a part that is not whole
        keys = base.open(group.parts["documents"]).read(list(KEY))
        digests, names = keys["source_sha256"], joined(keys)
        hashes = np.sort(digest_keys(digests, DOCUMENTS_BY_DIGEST))
        rivals = [base.by_digest("documents", digests, list(KEY))]
        rivals += [base.open(part).read(list(KEY)) for part, others in earlier if _intersect(hashes, others)]
        loses = pc.or_(among(names, joined(pa.concat_tables(rivals))), among(digests, base.tombstones))
        earlier.append((group.parts["documents"], hashes))
        admitted += len(keys) - loses.true_count
        if not loses.true_count:
            edit.add(group, keys)
        elif loses.false_count:
            losers = names.filter(loses)
            edit.rewrite(
                [group], lambda rows, losers=losers: rows.filter(pc.invert(among(joined(rows), losers)))
            )  # type: ignore[misc]
    return admitted


def _intersect(these: Int64s, those: Int64s) -> bool:
    return bool((those[np.minimum(those.searchsorted(these), len(those) - 1)] == these).any())


def _restage(edit: Edit, update: Part) -> int:
    """Put a later stage's new rows in place of the old, leaving the other parts of each group as they are."""
    base, table, replaced = edit.base, update.table, 0
    new = base.open(update).read()
    names = joined(new)
    for found, _ in base.groups_by_digest("documents", new["source_sha256"].unique(), ["recipe_id"]):
        group = edit.manifest.groups[found.id]
        order = joined(base.open(group.parts["documents"]).read(list(KEY)))
        rows = new.filter(among(names, order))
        if not len(rows):
            continue
        changed = rows.select(list(KEY)).group_by(list(KEY), use_threads=False).aggregate([])
        if table in group.parts:
            old = base.open(group.parts[table]).read()
            rows = pa.concat_tables([old.filter(pc.invert(among(joined(old), names))), rows])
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
