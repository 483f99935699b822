"""The sentences of a `str`, in its own indices."""

from typing import Any

from bytecite.sentences.entry_kernels import rules_for, split_scalars
from bytecite.sentences.text_span import TextSpan


def segment(text: str, language: str = "en", clean: bool = False) -> list[TextSpan]:
    """Split `text` into sentences, in order, leaving out only white space.

    `language` is a tag such as `en` or `pt-BR`; one without rules of its own gets the Unicode defaults.
    With `clean`, sentences come from the cleaned text, and `start` and `end` still point into `text`.
    """
    if not isinstance(text, str):
        raise TypeError(
            f"segment takes a str, not {type(text).__name__}. For bytes, use ingest(...).sentences()."
        )
    if clean:
        return _segment_cleaned(text, language)
    kinds, words, code = rules_for(language)
    spans = []
    for start, end in split_scalars(text.encode("utf-8", "surrogatepass"), kinds, words, code):
        span: Any = _Draft()
        span.start = start
        span.end = end
        span.sent = span.raw_slice = text[start:end]
        span.clean_start = span.clean_end = None
        span.__class__ = TextSpan
        spans.append(span)
    return spans


class _Draft(TextSpan):
    """A `TextSpan` that is not frozen yet. The frozen constructor would cost more than the scan."""

    __slots__ = ()
    __init__, __setattr__, __delattr__ = object.__init__, object.__setattr__, object.__delattr__


def _segment_cleaned(text: str, language: str) -> list[TextSpan]:
    from bytecite.cleaning.cleaned_text import clean_text

    cleaned = clean_text(text)
    spans = []
    for span in segment(cleaned.text, language):
        start, end = cleaned.clean_span_to_raw_span(span.start, span.end)
        spans.append(TextSpan(span.sent, start, end, span.start, span.end, text[start:end]))
    return spans
