"""The sentences of a `str`, in its own indices."""

from bytecite.sentences.entry_kernels import rules_for, split_scalars
from bytecite.sentences.text_span import TextSpan

_new = tuple.__new__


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
        sent = text[start:end]
        spans.append(_new(TextSpan, (sent, start, end, None, None, sent)))
    return spans


def _segment_cleaned(text: str, language: str) -> list[TextSpan]:
    from bytecite.cleaning.cleaned_text import clean_text

    cleaned = clean_text(text)
    spans = []
    for span in segment(cleaned.text, language):
        start, end = cleaned.clean_span_to_raw_span(span.start, span.end)
        spans.append(TextSpan(span.sent, start, end, span.start, span.end, text[start:end]))
    return spans
