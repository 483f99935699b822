"""Chunks and tokens as values."""

from dataclasses import dataclass
from typing import NamedTuple

from bytecite.spans import NormalizedSpan, SourceSpan


@dataclass(frozen=True, slots=True)
class Chunk:
    """A piece of normalized text that fits a model. `number` is its index among its document's chunks."""

    id: str
    """A digest of the source's digest, the recipe and the span, and so the same in every run."""
    number: int
    text: str
    normalized: NormalizedSpan
    original_cover: SourceSpan
    heading_path: tuple[str, ...]
    """The titles of the headings that it stands under, outermost first."""
    language: str
    tokens: int
    """Its size when it is encoded alone, special tokens included."""


class Token(NamedTuple):
    """A token that holds part of a character has that whole character's span."""

    id: int
    normalized: NormalizedSpan
    original_cover: SourceSpan
