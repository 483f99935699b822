"""From a finished batch to the rows of the tables."""

import functools
import hashlib

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bytecite.batch_columns import digests_to_arrow, segments_from_arrow
from bytecite.boundary.digests import sha256
from bytecite.columns.arrow import (
    labels_from_arrow,
    labels_to_arrow,
    numbers_from_arrow,
    numbers_to_arrow,
    repeated,
    strings,
    texts_from_arrow,
    texts_to_arrow,
)
from bytecite.columns.selection import take_texts
from bytecite.errors import Code
from bytecite.identity import id_of
from bytecite.maps.residue import residues
from bytecite.recipe import derivation_template
from bytecite.schemas.batches import policy_of
from bytecite.schemas.tables import PLACES, TABLES, conform

_id_of = functools.lru_cache(256)(id_of)


def with_ids(batch: pa.RecordBatch, definitions: dict[str, str]) -> pa.Table:
    """Add `recipe_id` and each `<table>_method_id`, and keep what they stand for in `definitions`."""
    rows = pa.Table.from_batches([batch])
    for name in (name for name in batch.schema.names if name == "recipe" or name.endswith("_method")):
        canonical, picks = labels_from_arrow(batch[name])
        ids = [_id_of(definition) for definition in canonical]
        definitions.update(zip(ids, canonical, strict=True))
        rows = rows.append_column(f"{name}_id", labels_to_arrow(ids, picks))
    policy = batch.schema.metadata[b"policy"].decode()
    definitions[_id_of(policy)] = policy
    return rows.append_column("policy_id", repeated(_id_of(policy), len(rows)))


def document_rows(rows: pa.Table) -> pa.Table:
    normalized_sha256 = _normalized_digests(rows)
    derived = {
        "normalized_sha256": normalized_sha256,
        "line_count": pc.list_value_length(rows["lines"]),
        "block_count": pc.list_value_length(rows["blocks"]),
        "derivation_id": _derivation_ids(rows, normalized_sha256),
    }
    return conform(_columns(rows) | derived, TABLES["documents"])


def map_rows(rows: pa.Table) -> pa.Table:
    residue = residues(texts_from_arrow(rows["source"]), segments_from_arrow(rows["segments"]))
    return conform(_columns(rows) | {"residue": texts_to_arrow(residue, pa.large_binary())}, TABLES["maps"])


def stage_rows(table: str, rows: pa.Table) -> pa.Table:
    """The rows of `structure`, `languages` or `chunks`."""
    columns = _columns(rows) | {"method_id": rows[f"{table}_method_id"]}
    if table == "chunks":
        chunks = columns["chunks"].combine_chunks()
        owners, values = pc.list_parent_indices(chunks), chunks.flatten()
        columns = {name: columns[name].take(owners) for name in ("source_sha256", "recipe_id", "method_id")}
        columns |= {member.name: values.field(member.name) for member in values.type}
    return conform(columns, TABLES[table])


def place_rows(rows: pa.Table) -> pa.Table:
    """A row for each source. A record without an id is known by its digest, or else by its line."""
    columns = _columns(rows)
    columns |= {"code": rows["error_code"], "offset": rows["error_offset"], "message": rows["error_message"]}
    if rows["message"].null_count < len(rows) and rows["error_code"].null_count < len(rows):
        columns["payload"] = pc.if_else(rows["error_code"].is_valid(), rows["message"], None)
        columns["source_sha256"] = _digests_of_quarantined(rows, columns["payload"])
    if rows["record"].null_count and rows["line"].null_count < len(rows):
        by_line = pc.binary_join_element_wise("line", rows["line"].cast(pa.string()), " ")
        by_digest = pc.if_else(rows["line"].is_valid(), rows["source_sha256"], None)
        columns["record"] = pc.coalesce(rows["record"], by_digest, by_line)
    return conform(columns, PLACES)


def _columns(rows: pa.Table) -> dict[str, pa.Array]:
    return dict(zip(rows.column_names, rows.columns, strict=True))


def _digests_of_quarantined(rows: pa.Table, payloads: pa.ChunkedArray) -> pa.Array:
    """A message that is no record at all still needs a digest for `erase` to name."""
    digests = rows["source_sha256"].to_pylist()
    for row, code in enumerate(rows["error_code"].to_pylist()):
        if code == Code.INVALID_RECORD and payloads[row].is_valid:
            digests[row] = hashlib.sha256(payloads[row].as_buffer()).hexdigest()
    return pa.array(digests, pa.string())


def _normalized_digests(rows: pa.Table) -> pa.Array:
    """A text that is its source, byte for byte, is not hashed again."""
    digests = rows["source_sha256"].combine_chunks()
    differs = ~numbers_from_arrow(pc.equal(rows["text"].cast(pa.large_binary()), rows["source"]))
    if not differs.any():
        return digests
    fresh = digests_to_arrow(sha256(take_texts(texts_from_arrow(rows["text"]), np.flatnonzero(differs))))
    return pc.replace_with_mask(digests, numbers_to_arrow(differs), fresh)


def _derivation_ids(rows: pa.Table, normalized_sha256: pa.Array) -> pa.Array:
    recipe_ids, picks = labels_from_arrow(rows["recipe_id"])
    templates = zip(*(derivation_template(id, policy_of(rows)) for id in recipe_ids), strict=True)
    before, between, after = (labels_to_arrow(pieces, picks) for pieces in templates)
    records = pc.binary_join_element_wise(
        before, normalized_sha256, between, rows["source_sha256"], after, strings([""])[0]
    )
    return digests_to_arrow(sha256(texts_from_arrow(records)))
