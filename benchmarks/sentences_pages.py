"""Counts the wrong raw spans that `segment(clean=True)` gives on real pages: those of the Python manual.

python -m benchmarks.sentences_pages
"""

import html
import re
import unicodedata

import bytecite
from benchmarks.timing import WORK, report

_MARKUP = re.compile(r"<!--.*?-->|<(script|style)\b.*?</\1>|<[/!?]?[A-Za-z][^<>]*>", re.DOTALL)


def wrong_spans(page, spans):
    """The spans whose raw slice, read without bytecite, has other letters and digits than the sentence."""
    return [
        span
        for span in spans
        if _letters(html.unescape(_MARKUP.sub("", page[span.start : span.end]))) != _letters(span.sent)
    ]


def _letters(text):
    return "".join(filter(str.isalnum, unicodedata.normalize("NFC", text)))


def main():
    row = {"pages": 0, "sentences": 0, "wrong raw spans": 0}
    for path in sorted((WORK / "folder").rglob("*.html")):
        page = path.read_text("utf-8")
        spans = bytecite.segment(page, clean=True)
        row["pages"] += 1
        row["sentences"] += len(spans)
        row["wrong raw spans"] += len(wrong_spans(page, spans))
    report("raw spans of cleaned pages", [row])


if __name__ == "__main__":
    main()
