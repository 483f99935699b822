"""Back into batches, after work on one document at a time."""

import json
from collections.abc import Hashable, Sequence

import apache_beam as beam
import numpy as np
import pyarrow as pa
from apache_beam.pvalue import PCollection

from bytecite.batch_columns import BLOCK_LIST, LINE_LIST, Columns, count_columns, segments_to_arrow
from bytecite.columns.arrow import rows_to_arrow, strings, texts_to_arrow
from bytecite.columns.rows import Rows
from bytecite.columns.texts import Texts
from bytecite.counts import Counts
from bytecite.document import Place, TextDocument
from bytecite.extraction import structure_method
from bytecite.layout import BLOCK_FIELDS, LINE_FIELDS
from bytecite.maps.builder import Mapped
from bytecite.maps.offset_map import SEGMENT_FIELDS
from bytecite.schemas.batches import (
    STRUCTURE_TYPES,
    STRUCTURED,
    TAGGED,
    one_definition,
    with_columns,
    with_policy,
)
from bytecite.schemas.findings import (
    FINDING_KINDS,
    findings_to_arrow,
    languages_method,
    observations_to_arrow,
)
from bytecite.schemas.sources import source_batch
from bytecite.schemas.structure import extracted_columns
from bytecite.transforms.gather import GatherFn
from bytecite.transforms.stage import Advising, Batch

Named = tuple[str, TextDocument]


class FromDocuments(Advising):
    """Takes `(uri, TextDocument)` and gives batches for `TagLanguages`, `ChunkDocuments` or `WriteCorpus`.

    The documents may come from `ToDocuments`, `ingest` or a corpus. Their observations are kept.
    """

    advice = "Documents come from ToDocuments. Sources go through BatchSources."

    def expand(self, documents: PCollection[Named]) -> PCollection[Batch]:
        return documents | beam.ParDo(_FromDocumentsFn()).with_input_types(Named)


class _FromDocumentsFn(GatherFn):
    transform, value_type = "FromDocuments", TextDocument

    def measure(self, document: TextDocument) -> tuple[Hashable, int]:
        releases = frozenset(observation.method_release for observation in document.observations)
        methods = document.carried.get("structure_method"), document.carried.get("languages_method")
        return (document.recipe_id, document.policy, methods, releases), max(
            document.original_bytes, document.normalized_bytes
        )

    def to_batch(self, elements: list[Named]) -> Batch:
        documents, first = [document for _, document in elements], elements[0][1]
        places = [
            document.place if document.place and document.place.name == uri else Place(uri)
            for uri, document in elements
        ]
        batch = source_batch(
            texts_to_arrow(Texts.of([document.source for document in documents]), pa.large_binary()),
            {},
            format=first.recipe.format,
            encoding=first.recipe.encoding,
            **dict(zip(Place._fields, map(list, zip(*places, strict=True)), strict=True)),
        )
        batch = with_columns(batch, _text_columns(documents) | _language_columns(documents))
        schema = TAGGED if "observations" in batch.schema.names else STRUCTURED
        return with_policy(batch.select(schema.names), first.policy)


def _text_columns(documents: Sequence[TextDocument]) -> Columns:
    first, count = documents[0], len(documents)
    texts = Texts.of([document.normalized for document in documents])
    mapped = Mapped(texts, Rows.of([document.segment_rows for document in documents], SEGMENT_FIELDS))
    counts = np.array([document.counts for document in documents]).T
    parses = None if first.recipe.format == "text" else [document.parse[0] for document in documents]
    method = first.carried.get("structure_method") or structure_method(first.recipe.format, ())
    columns = {
        "source_sha256": strings([document.source_sha256 for document in documents]),
        **{name: pa.nulls(count, STRUCTURED.field(name).type) for name in ("decoded", "decoded_segments")},
        "recipe": one_definition(first.recipe.canonical, count),
        "text": texts_to_arrow(texts, pa.large_string()),
        "segments": segments_to_arrow(mapped.maps),
        **count_columns(dict(zip(Counts._fields, counts, strict=True))),
        "lines": rows_to_arrow(
            Rows.of([document.line_rows for document in documents], LINE_FIELDS), LINE_LIST
        ),
        "blocks": rows_to_arrow(
            Rows.of([document.block_rows for document in documents], BLOCK_FIELDS), BLOCK_LIST
        ),
        **extracted_columns(mapped, parses, (), is_html=False),
        "structure_method": one_definition(method, count),
    }
    for name, kinds in FINDING_KINDS.items():
        if name in first.carried:
            rows = Rows.of([document.carried[name] for document in documents], len(first.carried[name]))
            columns[name] = findings_to_arrow(rows, STRUCTURE_TYPES[name], kinds)
    return columns


def _language_columns(documents: Sequence[TextDocument]) -> Columns:
    first = documents[0]
    detectors = [{"detector": observation.method_release} for observation in first.observations]
    detectors += json.loads(first.carried.get("languages_method", "{}")).get("detectors", [])
    if not detectors:
        return {}
    return {
        "observations": observations_to_arrow([document.observations for document in documents]),
        "languages_method": one_definition(languages_method(detectors), len(documents)),
    }
