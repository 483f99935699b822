"""Pointing stored places at the documents that a new recipe made of their sources."""

import pyarrow as pa
import pyarrow.compute as pc

from bytecite.schemas.tables import KEY, with_values
from bytecite.store.edit import Edit
from bytecite.store.manifest import Part
from bytecite.store.snapshot import among, joined, tally
from bytecite.store.summary import Summary

_SOURCE = ("uri", "source_sha256")


def redirect(edit: Edit, staged: list[Part]) -> Summary:
    """A place whose source the new recipe rejects keeps its document, and is only counted."""
    base = edit.base
    tables = [base.open(part).read(["uri", *KEY, "code"]) for part in staged]
    if not tables:
        return Summary()
    rows = pa.concat_tables(tables)
    summary = Summary(sources=len(rows))
    summary.rejects.update(tally(rows["code"].drop_null()))
    rows = rows.filter(rows["code"].is_null())
    sources, recipes = joined(rows, _SOURCE), rows["recipe_id"]
    groups, held = [], [rows.select(["uri", *KEY]).slice(0, 0)]
    for group, found in base.groups_by_digest("sources", rows["source_sha256"].unique(), ["uri", *KEY]):
        held.append(found)
        if _new_recipes(found, sources, recipes).null_count < len(found):
            groups.append(group)
    summary.unchanged = among(
        joined(rows, ["uri", *KEY]), joined(pa.concat_tables(held), ["uri", *KEY])
    ).true_count

    def redirected(places: pa.Table) -> pa.Table:
        new = _new_recipes(places, sources, recipes)
        edit.append("history", with_values(places.filter(new.is_valid()), until=edit.number))
        since = pc.if_else(new.is_valid(), edit.number, places["since"])
        return with_values(places, recipe_id=pc.coalesce(new, places["recipe_id"]), since=since)

    if groups:
        edit.rewrite(groups, redirected)
    return summary


def _new_recipes(places: pa.Table, sources: pa.Array, recipes: pa.ChunkedArray) -> pa.ChunkedArray:
    """Each place's new recipe, or null where it keeps the one that it has."""
    wanted = recipes.take(pc.index_in(joined(places, _SOURCE), value_set=sources))
    return pc.if_else(pc.equal(wanted, places["recipe_id"]), None, wanted)
