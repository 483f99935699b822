"""Nodes, sentences, security findings and language observations, to and from their Arrow columns."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa

from bytecite import security
from bytecite.columns.arrow import (
    labels_from_arrow,
    labels_to_arrow,
    lists_from_arrow,
    lists_to_arrow,
    numbers_from_arrow,
    strings,
)
from bytecite.columns.rows import Rows
from bytecite.columns.texts import Int32s, offsets_of
from bytecite.formats.nodes import KINDS
from bytecite.identity import Definition, canonical_json
from bytecite.language.observations import LanguageLabel, LanguageObservation
from bytecite.schemas.batches import OBSERVATION_LIST
from bytecite.spans import NormalizedSpan

FINDING_KINDS = {"sentences": (), "security": security.KINDS}
"""The columns that are extracted on request, and the names of their kinds."""


def findings_to_arrow(rows: Rows, kind: pa.DataType, names: Sequence[str] = ()) -> pa.Array:
    """Convert rows whose fields are the members. With `names`, the first field picks one of them."""
    members: list[pa.Array | Int32s] = [*map(rows.field, range(len(rows.fields)))]
    if names:
        members[0] = labels_to_arrow(names, rows.field(0))
    return lists_to_arrow(members, rows.firsts, kind)


def findings_from_arrow(array: pa.Array | pa.ChunkedArray, names: Sequence[str] = ()) -> Rows:
    """The inverse of `findings_to_arrow`."""
    members, firsts = lists_from_arrow(array)
    fields = np.empty((len(members), firsts[-1]), np.int32)
    for number, member in enumerate(members):
        if names and number == 0:
            seen, picks = labels_from_arrow(member)
            fields[number] = np.array([names.index(name) for name in seen], np.int32)[picks]
        else:
            fields[number] = numbers_from_arrow(member)
    return Rows.sealed(fields, firsts)


def nodes_from_arrow(array: pa.Array | pa.ChunkedArray) -> Rows:
    """The rows that parsers give, which have no covers."""
    fields, firsts = findings_from_arrow(array, KINDS)
    return Rows.sealed(np.delete(fields, [-3, -2], axis=0), firsts)


def observations_to_arrow(lists: Sequence[Sequence[LanguageObservation]]) -> pa.Array:
    found = [observation for observations in lists for observation in observations]
    members = [
        np.array([observation.normalized.start for observation in found], np.int32),
        np.array([observation.normalized.end for observation in found], np.int32),
        strings([observation.label.tag for observation in found]),
        np.array([observation.confidence_basis_points for observation in found], np.int32),
        strings([observation.method_release for observation in found]),
    ]
    return lists_to_arrow(
        members, offsets_of([len(observations) for observations in lists]), OBSERVATION_LIST
    )


def observations_from_arrow(array: pa.Array | pa.ChunkedArray) -> list[list[LanguageObservation]]:
    (starts, ends, labels, confidences, releases), firsts = lists_from_arrow(array)
    columns = [NormalizedSpan.many(numbers_from_arrow(starts), numbers_from_arrow(ends))]
    tags, picks = labels_from_arrow(labels)
    parsed = [LanguageLabel(tag) for tag in tags]
    chosen = [parsed[pick] for pick in picks.tolist()]
    found = list(map(LanguageObservation, *columns, chosen, confidences.to_pylist(), releases.to_pylist()))
    return [found[first:stop] for first, stop in zip(firsts[:-1].tolist(), firsts[1:].tolist(), strict=True)]


def languages_method(detectors: Iterable[Definition]) -> str:
    """The canonical definition of a row of `languages`. Each detector's names its release as "detector"."""
    by_release = {detector["detector"]: detector for detector in detectors}
    return canonical_json(
        {"stage": "languages", "detectors": [by_release[name] for name in sorted(by_release)]}
    )
