"""The four stages, as every command applies them."""

import apache_beam as beam
from apache_beam.pvalue import PCollection

from bytecite.pipelines.settings import Settings
from bytecite.transforms import ChunkDocuments, DecodeStrict, ExtractStructure, NormalizeWithMap, TagLanguages
from bytecite.transforms.skip_stored import SkipStoredFn
from bytecite.transforms.stage import Batch


def process(batches: PCollection[Batch], settings: Settings, corpus: str | None = None) -> PCollection[Batch]:
    """From SOURCES batches to ones that can be written. What `corpus` holds is not worked on again."""
    batches |= DecodeStrict(settings.policy, encoding=settings.encoding, format=settings.format)
    if corpus:
        batches |= "SkipStored" >> beam.ParDo(SkipStoredFn(corpus, settings.clean, settings.methods))
    batches = batches | NormalizeWithMap(clean=settings.clean) | ExtractStructure(settings.extract)
    if settings.language == "auto":
        batches |= TagLanguages(settings.candidates or None)
    return batches | ChunkDocuments(settings.chunker) if settings.chunker else batches
