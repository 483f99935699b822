"""A document's tokens, each with its normalized span and its source cover."""

from typing import Any

from bytecite.chunks.edges import Edges
from bytecite.chunks.encoders import encoder_of
from bytecite.chunks.values import Token
from bytecite.document import TextDocument
from bytecite.spans import NormalizedSpan, SourceSpan


def tokens_of(doc: TextDocument, tokenizer: Any) -> list[Token]:
    """The tokens of the whole text. Those that a tokenizer adds around it have no span, and are left out."""
    edges = Edges(doc.normalized)
    scalars, clusters = edges.scalars(), edges.clusters()
    encoded = encoder_of(tokenizer).encode(doc.text, scalars)
    starts, ends = scalars[encoded.starts], scalars[encoded.ends]
    covers = doc.offset_map.covers(
        clusters[clusters.searchsorted(starts, "right") - 1], clusters[clusters.searchsorted(ends)]
    )
    return list(map(Token, encoded.ids, NormalizedSpan.many(starts, ends), SourceSpan.many(*covers)))
