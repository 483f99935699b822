"""A corpus in figures."""

import json
from collections import Counter
from typing import Any

import numpy as np
import pyarrow.compute as pc

from bytecite.columns.arrow import labels_from_arrow, lists_from_arrow, numbers_from_arrow
from bytecite.language.parameters import RELEASE_PREFIX
from bytecite.schemas.tables import PUBLIC_TABLES
from bytecite.store.manifest import FORMAT_VERSION
from bytecite.store.snapshot import Snapshot, tally
from bytecite.store.summary import run_id_for


def status(snapshot: Snapshot) -> dict[str, Any]:
    """Figures for every citable revision. No text is read."""
    manifest = snapshot.manifest
    tables = {
        table: {
            "rows": sum(part.rows for part in manifest.parts(table)),
            "bytes": sum(part.size for part in manifest.parts(table)),
            "parts": len([*manifest.parts(table)]),
        }
        for table in PUBLIC_TABLES
    }
    recipes, sizes, rejects = Counter[str](), Counter[str](), Counter[str]()
    for rows in snapshot.scan("documents", ["recipe_id", "original_bytes", "normalized_bytes"]):
        recipes.update(tally(rows["recipe_id"]))
        sizes.update({name: int(numbers_from_arrow(rows[name]).sum()) for name in rows.column_names[1:]})
    for rows in snapshot.scan("rejects", ["code"]):
        rejects.update(tally(rows["code"]))
    return {
        "format_version": FORMAT_VERSION,
        "run_id": run_id_for(manifest.number, [*manifest.receipts][-1]),
        "documents": tables["documents"]["rows"],
        "sources": tables["sources"]["rows"],
        "rejected": rejects.total(),
        "rejects": dict(rejects.most_common()),
        "erased": sum(part.rows for part in manifest.parts("tombstones")),
        "original_bytes": sizes["original_bytes"],
        "normalized_bytes": sizes["normalized_bytes"],
        "languages": _bytes_by_language(snapshot),
        "recipes": {
            id: {"documents": count, **json.loads(manifest.definitions[id])}
            for id, count in recipes.most_common()
        },
        "tables": tables,
    }


def _bytes_by_language(snapshot: Snapshot) -> dict[str, int]:
    totals = Counter[str]()
    for rows in snapshot.scan("languages", ["observations"]):
        members, _ = lists_from_arrow(rows["observations"])
        is_ours = pc.starts_with(members[-1], RELEASE_PREFIX)  # another detector's ranges overlap these
        starts, ends, labels = (member.filter(is_ours) for member in members[:3])
        tags, picks = labels_from_arrow(labels)
        sizes = np.bincount(picks, numbers_from_arrow(ends) - numbers_from_arrow(starts))
        totals.update(dict(zip(tags, map(int, sizes), strict=True)))
    return dict(totals.most_common())
