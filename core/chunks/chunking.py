"""A document's chunks, each with its citation, heading path and language."""

import hashlib
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from bytecite.chunks.chunker import Chunker
from bytecite.chunks.cutting import Cutter
from bytecite.chunks.sections import sections_of
from bytecite.chunks.values import Chunk
from bytecite.document import TextDocument
from bytecite.language.detection import detect_languages
from bytecite.language.observations import LanguageObservation
from bytecite.spans import NormalizedSpan

UNDETERMINED = "und"


def chunks_of(
    doc: TextDocument, tokenizer: Any, max_tokens: int | None = None, overlap: int = 0
) -> list[Chunk]:
    """Languages come from the document's observations, or from the detector if it has none."""
    chunker = Chunker(tokenizer, max_tokens, overlap)
    return chunk_document(doc, chunker, doc.language_observations or detect_languages([doc])[0])


def chunk_document(
    doc: TextDocument, chunker: Chunker, observations: Sequence[LanguageObservation]
) -> list[Chunk]:
    """Raises `ChunkTooSmall` if one character alone is over the limit."""
    sections = sections_of(doc)
    cutter = Cutter(doc, chunker, sections)
    found = [(*piece, section.heading_path) for section in sections for piece in cutter.cut(section)]
    if not found:
        return []
    starts, ends, tokens, heading_paths = zip(*found, strict=True)
    spans, text, special = np.array([starts, ends], np.int32), doc.normalized, chunker.encoder.special_tokens
    document = f"{doc.source_sha256}:{doc.recipe_id}"
    return list(
        map(
            Chunk,
            [hashlib.sha256(f"{document}:{start}:{end}".encode()).hexdigest() for start, end, *_ in found],
            range(len(found)),
            [text[start:end].decode() for start, end, *_ in found],
            NormalizedSpan.many(*spans),
            doc.covers(*spans),
            heading_paths,
            _languages(starts, ends, observations),
            [count + special for count in tokens],
        )
    )


def _languages(
    starts: Sequence[int], ends: Sequence[int], observations: Sequence[LanguageObservation]
) -> list[str]:
    """For each chunk, the label with the most bytes times confidence in it."""
    weights: list[dict[str, int]] = [defaultdict(int) for _ in starts]
    for observation in observations:
        (start, end), label = observation.normalized, str(observation.label)
        if label == UNDETERMINED:
            continue
        for chunk in range(bisect_right(ends, start), bisect_left(starts, end)):
            shared = min(end, ends[chunk]) - max(start, starts[chunk])
            weights[chunk][label] += shared * (observation.confidence_basis_points + 1)
    return [max(weight, key=weight.__getitem__, default=UNDETERMINED) for weight in weights]
