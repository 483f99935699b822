"""The tables of a corpus."""

import numpy as np
import pyarrow as pa

from bytecite.batch_columns import COUNT_TYPES, SEGMENT_LIST
from bytecite.columns.arrow import numbers_to_arrow, repeated
from bytecite.schemas.batches import OBSERVATION_LIST, STRUCTURE_TYPES
from bytecite.schemas.chunks import CHUNK_LIST
from bytecite.schemas.sources import SOURCES

KEY = {"source_sha256": pa.string(), "recipe_id": pa.string()}
_METHOD = {**KEY, "method_id": pa.string()}
_PLACE = {"uri": pa.string(), "record": pa.string(), "line": pa.int64()}
_SEEN = {"offsets_in": pa.string(), "fields": SOURCES.field("fields").type, "fingerprint": pa.string()}
_FAULT = {"code": pa.string(), "offset": pa.int64(), "message": pa.string()}

PUBLIC_TABLES = {
    "documents": pa.schema(
        {
            **KEY,
            "text": pa.large_string(),
            "normalized_sha256": pa.string(),
            **COUNT_TYPES,
            "line_count": pa.int32(),
            "block_count": pa.int32(),
            "policy_id": pa.string(),
            "derivation_id": pa.string(),
        }
    ),
    "maps": pa.schema({**KEY, "segments": SEGMENT_LIST, "residue": pa.large_binary()}),
    "structure": pa.schema({**_METHOD, **STRUCTURE_TYPES}),
    "languages": pa.schema({**_METHOD, "observations": OBSERVATION_LIST}),
    "chunks": pa.schema({**_METHOD, **{member.name: member.type for member in CHUNK_LIST.value_type}}),
    # `since` is the commit from which the place has held this document.
    "sources": pa.schema({**_PLACE, **KEY, **_SEEN, "since": pa.int64()}),
    "rejects": pa.schema({**_PLACE, **_FAULT, "source_sha256": pa.string(), "offsets_in": pa.string()}),
}

PLACES = pa.schema({**_PLACE, **KEY, **_SEEN, **_FAULT, "payload": pa.large_binary(), "since": pa.int64()})
"""What a worker reports of each source. A commit turns it into `sources`, `rejects` and `quarantine`."""

PRIVATE_TABLES = {
    # How far each file has been read, and under which settings.
    "files": pa.schema(
        {
            "uri": pa.string(),
            "fingerprint": pa.string(),
            "settings_id": pa.string(),
            "size": pa.int64(),
            "read_to": pa.int64(),
            "records": pa.int64(),
        }
    ),
    # The places of a file that spans several commits, until its last.
    "pending": PLACES,
    # What a place held from one commit until another; or, with `stage`, that a stage's row was replaced.
    "history": pa.schema({**_PLACE, **KEY, "stage": pa.string(), "since": pa.int64(), "until": pa.int64()}),
    # Rejected messages as they came, since the bus will forget them.
    "quarantine": pa.schema(
        {
            "uri": pa.string(),
            "source_sha256": pa.string(),
            "offsets_in": pa.string(),
            "payload": pa.large_binary(),
        }
    ),
    "tombstones": pa.schema({"source_sha256": pa.string(), "since": pa.int64()}),
    "index": pa.schema({"key": pa.int64(), "group": pa.int64(), "row": pa.int32()}),
}

TABLES = PUBLIC_TABLES | PRIVATE_TABLES
STAGE_TABLES = ("structure", "languages", "chunks")
DOCUMENT_TABLES = ("documents", "maps", *STAGE_TABLES)


def conform(columns: pa.Table | dict[str, pa.Array], schema: pa.Schema) -> pa.Table:
    """Take the columns that `schema` names, with nulls for those that are missing."""
    given = (
        columns
        if isinstance(columns, dict)
        else dict(zip(columns.column_names, columns.columns, strict=True))
    )
    count = len(next(iter(given.values())))
    arrays = [given[field.name] if field.name in given else pa.nulls(count, field.type) for field in schema]
    return pa.Table.from_arrays(arrays, schema=schema)


def with_values(rows: pa.Table, **values: pa.Array | str | int | None) -> pa.Table:
    """Set or add columns, each to an array or to one value for all rows."""
    for name, value in values.items():
        if value is None:
            value = pa.nulls(len(rows), rows[name].type)
        elif isinstance(value, str):
            value = repeated(value, len(rows))
        elif isinstance(value, int):
            value = numbers_to_arrow(np.full(len(rows), value))
        at = rows.schema.get_field_index(name)
        rows = rows.append_column(name, value) if at < 0 else rows.set_column(at, name, value)
    return rows
