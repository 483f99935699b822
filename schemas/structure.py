"""The columns of structure beyond lines and blocks, computed for a batch."""

import functools

import numpy as np
import pyarrow as pa

from bytecite import security
from bytecite.batch_columns import Columns
from bytecite.boundary.clusters import find_clusters, widen_spans
from bytecite.columns.arrow import list_of, rows_to_arrow
from bytecite.columns.rows import Rows
from bytecite.columns.texts import Int64s, frozen
from bytecite.formats.nodes import KINDS, NODE_FIELDS, START, Parsed
from bytecite.maps.builder import Mapped
from bytecite.maps.composition import cover_spans
from bytecite.schemas.batches import STRUCTURE_TYPES
from bytecite.schemas.findings import findings_to_arrow

_DETECTED = list_of(**dict.fromkeys(("start", "end", "label", "confidence"), pa.int32()))


def extracted_columns(
    mapped: Mapped, parses: list[Parsed] | None, extracts: tuple[str, ...], is_html: bool
) -> Columns:
    """`nodes`, `warnings`, `sentences` and `security`. What was not asked for is null.

    Sentences need the detector's ranges. Those go on as `detected`, so that tagging need not find them again.
    """
    edges = functools.cache(lambda: find_clusters(mapped.texts).edges)
    names = ("nodes", "warnings", "sentences", "security")
    columns = {name: pa.nulls(mapped.texts.size, STRUCTURE_TYPES[name]) for name in names}
    if parses is not None:
        nodes = _with_covers(Rows.of([parse.nodes for parse in parses], NODE_FIELDS), START, mapped, edges())
        columns["nodes"] = findings_to_arrow(nodes, STRUCTURE_TYPES["nodes"], KINDS)
        columns["warnings"] = pa.array([parse.warnings for parse in parses], STRUCTURE_TYPES["warnings"])
    if "sentences" in extracts:
        from bytecite.language.detector import Detector
        from bytecite.sentences.splitting import find_sentences

        detected = Detector().detect(mapped.texts)
        sentences = _with_covers(find_sentences(mapped.texts, detected, is_html), 0, mapped, edges())
        columns["detected"] = rows_to_arrow(detected, _DETECTED)
        columns["sentences"] = findings_to_arrow(sentences, STRUCTURE_TYPES["sentences"])
    if "security" in extracts:
        from bytecite.security.scan import scan

        findings = _with_covers(scan(mapped.texts), 1, mapped, edges())
        columns["security"] = findings_to_arrow(findings, STRUCTURE_TYPES["security"], security.KINDS)
    return columns


def _with_covers(rows: Rows, start: int, mapped: Mapped, edges: Int64s) -> Rows:
    """Put a source cover after the span that fields `start` and `start + 1` hold."""
    widened = frozen(
        widen_spans(edges, mapped.texts.offsets, rows.field(start), rows.field(start + 1), rows.firsts)
    )
    covers = cover_spans(mapped.maps, widened[0], widened[1], rows.firsts)
    used = rows.fields[:, : rows.firsts[-1]]
    return Rows.sealed(np.concatenate([used[: start + 2], covers, used[start + 2 :]]), rows.firsts)
