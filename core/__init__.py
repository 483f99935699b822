"""Normalized text that can always be cited back to its exact source bytes."""

import importlib
from typing import TYPE_CHECKING, Any

from bytecite.errors import IngestError
from bytecite.language.observations import LanguageLabel, LanguageObservation
from bytecite.policy import TextIngestPolicy
from bytecite.spans import NormalizedSpan, SourceSpan

if TYPE_CHECKING:
    from bytecite.batch import DocumentBatch, ingest, ingest_many
    from bytecite.chunks.values import Chunk, Token
    from bytecite.citations.anchoring import Reanchoring
    from bytecite.citations.citation import Citation, Passage, QuoteMatch, TextQuote
    from bytecite.citations.source_side import SourcePosition
    from bytecite.cleaning.cleaned_text import CleanedText, clean_text
    from bytecite.document import Place, TextDocument
    from bytecite.formats.nodes import Node
    from bytecite.language.detection import detect_languages
    from bytecite.language.tags import LanguageTag
    from bytecite.layout import TextBlock, TextLine
    from bytecite.maps.offset_map import OffsetMap, Segment
    from bytecite.recipe import Recipe
    from bytecite.security.observations import SecurityObservation
    from bytecite.sentences.segmentation import segment
    from bytecite.sentences.text_span import TextSpan

__all__ = [
    "Chunk",
    "Citation",
    "CleanedText",
    "DocumentBatch",
    "IngestError",
    "LanguageLabel",
    "LanguageObservation",
    "LanguageTag",
    "Node",
    "NormalizedSpan",
    "OffsetMap",
    "Passage",
    "Place",
    "QuoteMatch",
    "Reanchoring",
    "Recipe",
    "SecurityObservation",
    "Segment",
    "SourcePosition",
    "SourceSpan",
    "TextBlock",
    "TextDocument",
    "TextIngestPolicy",
    "TextLine",
    "TextQuote",
    "TextSpan",
    "Token",
    "clean_text",
    "detect_languages",
    "ingest",
    "ingest_many",
    "segment",
]

# These load numpy or numba, so each waits for its first use.
_LAZY = {
    "batch": ("DocumentBatch", "ingest", "ingest_many"),
    "chunks.values": ("Chunk", "Token"),
    "citations.anchoring": ("Reanchoring",),
    "citations.citation": ("Citation", "Passage", "QuoteMatch", "TextQuote"),
    "citations.source_side": ("SourcePosition",),
    "cleaning.cleaned_text": ("CleanedText", "clean_text"),
    "document": ("Place", "TextDocument"),
    "formats.nodes": ("Node",),
    "language.detection": ("detect_languages",),
    "language.tags": ("LanguageTag",),
    "layout": ("TextBlock", "TextLine"),
    "maps.offset_map": ("OffsetMap", "Segment"),
    "recipe": ("Recipe",),
    "security.observations": ("SecurityObservation",),
    "sentences.segmentation": ("segment",),
    "sentences.text_span": ("TextSpan",),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for module, names in _LAZY.items():
            if name in names:
                globals()[name] = getattr(importlib.import_module(f"bytecite.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module 'bytecite' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
