"""Documents out of columns: a pipeline's batch, or the joined rows of a corpus."""

import functools
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from bytecite.batch_columns import segments_from_arrow
from bytecite.columns.arrow import numbers_from_arrow, rows_from_arrow, texts_from_arrow
from bytecite.counts import Counts
from bytecite.document import Residue
from bytecite.formats.nodes import Parsed
from bytecite.policy import TextIngestPolicy
from bytecite.recipe import Recipe
from bytecite.schemas.findings import (
    FINDING_KINDS,
    findings_from_arrow,
    nodes_from_arrow,
    observations_from_arrow,
)


def documents_of(
    columns: Mapping[str, Any], policies: Sequence[TextIngestPolicy]
) -> Iterator[dict[str, Any]]:
    """The arguments of `TextDocument` for each row of a STRUCTURED batch, which has no rejects.

    `residue` may stand in for `source`.
    """
    has_source = "source" in columns
    texts, origins = (
        texts_from_arrow(columns["text"]),
        texts_from_arrow(columns["source" if has_source else "residue"]),
    )
    maps = segments_from_arrow(columns["segments"])
    lines, blocks = rows_from_arrow(columns["lines"]), rows_from_arrow(columns["blocks"])
    counts = map(Counts, *(columns[name].to_pylist() for name in Counts._fields))
    observations = observations_from_arrow(columns["observations"]) if "observations" in columns else None
    scalars = zip(
        columns["source_sha256"].to_pylist(),
        _decoded(columns["recipe"]),
        counts,
        _parses(columns),
        _carried(columns),
        strict=True,
    )
    for row, (digest, recipe, count, parsed, carried) in enumerate(scalars):
        origin = origins.document(row)
        yield {
            "normalized": texts.document(row),
            "source_sha256": digest,
            "recipe": Recipe.parse(recipe),
            "policy": policies[row],
            "counts": count,
            "segment_rows": maps.document(row),
            "line_rows": lines.document(row),
            "block_rows": blocks.document(row),
            "origin": origin if has_source else Residue(origin),
            "parsed": parsed,
            "observations": observations[row] if observations else [],
            "carried": carried,
        }


def _decoded(column: pa.Array) -> list[str]:
    return list(column.cast(pa.string()).to_pylist())


def _carried(columns: Mapping[str, Any]) -> list[dict[str, Any]]:
    """What `FromDocuments` needs to give each row its later stages' columns again."""
    carried: list[dict[str, Any]] = [{} for _ in range(len(columns["text"]))]
    for name in {"structure_method", "languages_method"} & columns.keys():
        for found, method in zip(carried, _decoded(columns[name]), strict=True):
            if method:
                found[name] = method
    for name, kinds in FINDING_KINDS.items():
        if columns[name].null_count < len(carried):
            rows = findings_from_arrow(columns[name], kinds)
            for row in np.flatnonzero(numbers_from_arrow(columns[name].is_valid())).tolist():
                carried[row][name] = rows.document(row)
    return carried


def _parses(columns: Mapping[str, Any]) -> list[tuple[Parsed, str] | None]:
    if columns["nodes"].null_count == len(columns["nodes"]):
        return [None] * len(columns["nodes"])
    nodes = nodes_from_arrow(columns["nodes"])
    rows = zip(columns["warnings"].to_pylist(), _decoded(columns["structure_method"]), strict=True)
    return [
        (Parsed(nodes.document(row), tuple(warnings or ())), _parser_of(method))
        for row, (warnings, method) in enumerate(rows)
    ]


@functools.lru_cache(64)
def _parser_of(method: str) -> str:
    return str(json.loads(method)["parser"])
