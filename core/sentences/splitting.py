"""The sentences of ingested documents, as normalized spans."""

import functools
from typing import TYPE_CHECKING

import numpy as np

from bytecite.columns.rows import Rows
from bytecite.columns.texts import Texts, offsets_of
from bytecite.sentences.characters import kind_table
from bytecite.sentences.entry_kernels import LANGUAGE_CODE, RANGE_END, split_batch, split_bytes
from bytecite.sentences.lexicon import all_words, language_code
from bytecite.spans import NormalizedSpan

if TYPE_CHECKING:
    from bytecite.document import TextDocument
    from bytecite.language.detector import Detector

# The fields of the `Rows` of sentences.
START, END = range(2)

_UNDETERMINED = "und"


def find_sentences(texts: Texts, language: str | None) -> Rows:
    """Each document's sentences. Without a `language`, each range follows the rules of its detected one."""
    ranges = _detected_ranges(texts) if language is None else _whole_ranges(texts, language)
    return Rows.sealed(*split_batch(texts, kind_table(), all_words(), ranges))


def sentences_of(doc: "TextDocument", language: str | None) -> list[NormalizedSpan]:
    if language is None:
        return NormalizedSpan.many(*find_sentences(Texts.of([doc.normalized]), None).document(0))
    edges = split_bytes(doc.normalized, kind_table(), all_words(), language_code(language))
    return NormalizedSpan.many(edges[0::2], edges[1::2])


def _whole_ranges(texts: Texts, language: str) -> Rows:
    fields = np.empty((2, texts.size), np.int32)
    fields[RANGE_END], fields[LANGUAGE_CODE] = texts.sizes, language_code(language)
    return Rows.sealed(fields, offsets_of(np.ones(texts.size, np.int64)))


def _detected_ranges(texts: Texts) -> Rows:
    """Each detected range, stretched to the next, after one of no language for the text before the first."""
    from bytecite.language import detector

    found = _detector().detect(texts)
    codes = np.array([language_code(str(label)) for label in _detector().labels], np.int32)
    ends = np.insert(found.field(detector.START), found.firsts[1:], texts.sizes)
    languages = np.insert(codes[found.field(detector.LABEL)], found.firsts[:-1], language_code(_UNDETERMINED))
    return Rows.sealed(np.stack([ends, languages]), offsets_of(found.sizes + 1))


@functools.cache
def _detector() -> "Detector":
    from bytecite.language.detector import Detector

    return Detector()
