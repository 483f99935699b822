"""Into batches, from a user's own collection."""

from collections.abc import Hashable

import apache_beam as beam
import pyarrow as pa
from apache_beam.pvalue import PCollection

from bytecite.columns.arrow import strings, texts_to_arrow
from bytecite.columns.texts import Texts
from bytecite.recipe import format_of
from bytecite.schemas.sources import source_batch
from bytecite.transforms.gather import GatherFn
from bytecite.transforms.stage import Advising, Batch


class BatchSources(Advising):
    """Takes `(uri, bytes)` and gives SOURCES batches. A URI's extension says what format `auto` means."""

    advice = "A source is bytes, so encode a str. Documents go through FromDocuments."

    def expand(self, sources: PCollection[tuple[str, bytes]]) -> PCollection[Batch]:
        return sources | beam.ParDo(_BatchSourcesFn()).with_input_types(tuple[str, bytes])


class _BatchSourcesFn(GatherFn):
    transform, value_type = "BatchSources", bytes

    def measure(self, source: bytes) -> tuple[Hashable, int]:
        return None, len(source)

    def to_batch(self, elements: list[tuple[str, bytes]]) -> Batch:
        uris, sources = zip(*elements, strict=True)
        data, formats = texts_to_arrow(Texts.of(sources), pa.large_binary()), strings([*map(format_of, uris)])
        return source_batch(data, {}, uri=strings(uris), offsets_in="file", format=formats)
