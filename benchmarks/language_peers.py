"""Two other detectors behind one interface: texts in, (start, end, label, confidence) out."""

import functools

import pycld2
import regex
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from bytecite.language.parameters import PARAMETERS

CLD2_TAGS = {"iw": "he", "jw": "jv", "no": "nb", "sr-ME": "sr", "un": "und", "xx": "und", "zh-Hant": "zh"}

_REFUSED_BY_CLD2 = regex.compile(r"[[\p{Cc}\p{Noncharacter_Code_Point}]--[\t\n]]", regex.VERSION1)


def cld2(texts):
    """CLD2 has only a yes or no, which stands here as a confidence of 1 or 0."""
    for text in texts:
        is_reliable, _, _, vectors = pycld2.detect(for_cld2(text), isPlainText=True, returnVectors=True)
        yield [
            (at, at + size, CLD2_TAGS.get(code, code), float(is_reliable)) for at, size, _, code in vectors
        ]


def cld2_whole(texts):
    """CLD2's answer for the whole text, which is not always the language of its longest range."""
    for text in texts:
        is_reliable, _, ((_, code, _, _), *_) = pycld2.detect(for_cld2(text), isPlainText=True)
        yield [(0, len(text.encode()), CLD2_TAGS.get(code, code), float(is_reliable))]


def for_cld2(text):
    return _REFUSED_BY_CLD2.sub(lambda control: " " * len(control[0].encode()), text)


def langid(texts):
    """py3langid labels a text as a whole."""
    for text in texts:
        name, confidence = _identifier().classify(text)
        yield [(0, len(text.encode()), PARAMETERS["renamed"].get(name, name), confidence)]


@functools.cache
def _identifier():
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
