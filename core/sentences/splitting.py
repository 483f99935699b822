"""The sentences of ingested documents, as normalized spans."""

from typing import TYPE_CHECKING

import numpy as np

from bytecite.columns.rows import Rows
from bytecite.columns.texts import Int32s, Texts, offsets_of
from bytecite.sentences.characters import kind_table
from bytecite.sentences.entry_kernels import LANGUAGE_CODE, RANGE_END, split_batch
from bytecite.sentences.lexicon import all_words, language_code
from bytecite.spans import NormalizedSpan

if TYPE_CHECKING:
    from bytecite.document import TextDocument

# The fields of the `Rows` of sentences.
START, END = range(2)

_UNDETERMINED = "und"


def find_sentences(texts: Texts, language: str | Rows | None, is_html: bool = False) -> Rows:
    """Each document's sentences, by the rules of a language, of the detector's ranges, or of None to detect.

    The HTML step breaks lines only between elements, so its text is not read as hard-wrapped.
    """
    ranges = (
        _whole_ranges(texts, language) if isinstance(language, str) else _detected_ranges(texts, language)
    )
    return Rows.sealed(*split_batch(texts, kind_table(), all_words(), ranges, is_html))


def sentence_rows(doc: "TextDocument", language: str | None) -> Int32s:
    """The fields START and END of one document's sentences."""
    if language is None and "sentences" in doc.carried:
        stored: Int32s = doc.carried["sentences"][: END + 1]
        return stored
    return find_sentences(Texts.of([doc.normalized]), language, doc.recipe.format == "html").document(0)


def sentences_of(doc: "TextDocument", language: str | None) -> list[NormalizedSpan]:
    return NormalizedSpan.many(*sentence_rows(doc, language))


def _whole_ranges(texts: Texts, language: str) -> Rows:
    fields = np.empty((2, texts.size), np.int32)
    fields[RANGE_END], fields[LANGUAGE_CODE] = texts.sizes, language_code(language)
    return Rows.sealed(fields, np.arange(texts.size + 1))


def _detected_ranges(texts: Texts, found: Rows | None) -> Rows:
    """Each detected range, stretched to the next, after one of no language for the text before the first."""
    from bytecite.language import detector  # a caller who names the language never loads the model

    found = found or detector.Detector().detect(texts)
    codes = np.fromiter(map(language_code, detector.Detector.labels), np.int32)
    ends = np.insert(found.field(detector.START), found.firsts[1:], texts.sizes)
    languages = np.insert(codes[found.field(detector.LABEL)], found.firsts[:-1], language_code(_UNDETERMINED))
    return Rows.sealed(np.stack([ends, languages]), offsets_of(found.sizes + 1))
