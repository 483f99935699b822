"""The sentences of ingested documents, as normalized spans."""

from typing import TYPE_CHECKING

import numpy as np

from bytecite.columns.rows import Rows
from bytecite.columns.texts import Texts, offsets_of
from bytecite.sentences.characters import kind_table
from bytecite.sentences.entry_kernels import LANGUAGE_CODE, RANGE_END, rules_for, split_batch, split_bytes
from bytecite.sentences.lexicon import all_words, language_code
from bytecite.spans import NormalizedSpan

if TYPE_CHECKING:
    from bytecite.document import TextDocument

# The fields of the `Rows` of sentences.
START, END = range(2)

_UNDETERMINED = "und"


def find_sentences(texts: Texts, language: str | None, is_html: bool = False) -> Rows:
    """Each document's sentences. Without a `language`, each range follows the rules of its detected one.

    The HTML step breaks lines only between elements, so its text is not read as hard-wrapped.
    """
    ranges = _detected_ranges(texts) if language is None else _whole_ranges(texts, language)
    return Rows.sealed(*split_batch(texts, kind_table(), all_words(), ranges, is_html))


def sentences_of(doc: "TextDocument", language: str | None) -> list[NormalizedSpan]:
    if language is None and "sentences" in doc.carried:
        return NormalizedSpan.many(doc.carried["sentences"][START], doc.carried["sentences"][END])
    is_html = doc.recipe.format == "html"
    if language is None or is_html:
        return NormalizedSpan.many(*find_sentences(Texts.of([doc.normalized]), language, is_html).document(0))
    edges = split_bytes(doc.normalized, *rules_for(language))
    return NormalizedSpan.many(edges[0::2], edges[1::2])


def _whole_ranges(texts: Texts, language: str) -> Rows:
    fields = np.empty((2, texts.size), np.int32)
    fields[RANGE_END], fields[LANGUAGE_CODE] = texts.sizes, language_code(language)
    return Rows.sealed(fields, offsets_of(np.ones(texts.size, np.int64)))


def _detected_ranges(texts: Texts) -> Rows:
    """Each detected range, stretched to the next, after one of no language for the text before the first."""
    from bytecite.language import detector  # a caller who names the language never loads the model

    found = detector.Detector().detect(texts)
    codes = np.fromiter(map(language_code, detector.Detector.labels), np.int32)
    ends = np.insert(found.field(detector.START), found.firsts[1:], texts.sizes)
    languages = np.insert(codes[found.field(detector.LABEL)], found.firsts[:-1], language_code(_UNDETERMINED))
    return Rows.sealed(np.stack([ends, languages]), offsets_of(found.sizes + 1))
