"""Beam transforms: into batches, the four stages, and out again."""

from bytecite.transforms.batch_sources import BatchSources
from bytecite.transforms.chunk_documents import ChunkDocuments
from bytecite.transforms.decode_strict import DecodeStrict, DecodeStrictFn
from bytecite.transforms.extract_structure import ExtractStructure, ExtractStructureFn
from bytecite.transforms.from_documents import FromDocuments
from bytecite.transforms.normalize_with_map import NormalizeWithMap, NormalizeWithMapFn
from bytecite.transforms.read_bus import ReadBus
from bytecite.transforms.read_sources import ReadSources
from bytecite.transforms.tag_languages import LanguageDetector, TagLanguages, TagLanguagesFn
from bytecite.transforms.to_documents import ToDocuments, ToRejects
from bytecite.transforms.write_corpus import WriteCorpus

__all__ = [
    "BatchSources",
    "ChunkDocuments",
    "DecodeStrict",
    "DecodeStrictFn",
    "ExtractStructure",
    "ExtractStructureFn",
    "FromDocuments",
    "LanguageDetector",
    "NormalizeWithMap",
    "NormalizeWithMapFn",
    "ReadBus",
    "ReadSources",
    "TagLanguages",
    "TagLanguagesFn",
    "ToDocuments",
    "ToRejects",
    "WriteCorpus",
]
