"""Lookups in one document: `find_quote` against `str.find`, and covers and conversions as it grows.

usage: python -m benchmarks.citations_lookups [CLASS...]
"""

import random
import sys

import bytecite
from benchmarks.timing import best_seconds, cut, report, text_classes
from bytecite import NormalizedSpan

QUOTED_BYTES, SMALL_BYTES, LARGE_BYTES = 1_000_000, 8_000, 8_300_000  # NFC lengthens some text
QUOTES, QUOTE_WORDS, SPANS = 50, 10, 2_000


def document_of(data, size):
    return bytecite.ingest(cut(data * (size // len(data) + 1), size)[0])


def quote_row(name, document, match):
    """`str.find` looks for the same quotes with their middle changed, so that it also scans all the text."""
    rng, words = random.Random(0), document.text.split()
    quotes = [" ".join(words[at : at + QUOTE_WORDS]) for at in rng.sample(range(len(words)), QUOTES)]
    absent = [f"{quote[: len(quote) // 2]}\0{quote[len(quote) // 2 + 1 :]}" for quote in quotes]
    first = best_seconds(lambda: document.find_quote(quotes[0], match=match), runs=1)
    ours = best_seconds(lambda: [document.find_quote(quote, match=match) for quote in quotes], runs=3)
    plain = best_seconds(lambda: [document.text.find(quote) for quote in absent], runs=3)
    return {
        "text": name,
        "match": match,
        "first call, ms": first * 1e3,
        "matches a quote": sum(len(document.find_quote(quote, match=match)) for quote in quotes) / QUOTES,
        "find_quote, µs": ours / QUOTES * 1e6,
        "str.find, µs": plain / QUOTES * 1e6,
        "ratio": ours / plain,
    }


def lookups(document):
    rng = random.Random(0)
    clusters = [(start, start + 20) for start in rng.choices(range(document.graphemes - 20), k=SPANS)]
    spans = [NormalizedSpan(*document.convert(*pair, "grapheme", "byte")) for pair in clusters]
    return {
        "original_cover_for": lambda: [document.original_cover_for(span) for span in spans],
        "byte to utf16": lambda: [document.convert(*span, "byte", "utf16") for span in spans],
        "grapheme to scalar": lambda: [document.convert(*pair, "grapheme", "scalar") for pair in clusters],
    }


def growth_rows(name, data):
    small, large = (lookups(document_of(data, size)) for size in (SMALL_BYTES, LARGE_BYTES))
    for call in small:
        turns = [(best_seconds(small[call], 2), best_seconds(large[call], 2)) for _ in range(5)]
        least, most = (min(seconds) / SPANS * 1e6 for seconds in zip(*turns, strict=True))
        yield {"text": name, "call": call, "8 KB, µs": least, "8.3 MB, µs": most, "ratio": most / least}


def main():
    classes = {name: data for name, data in text_classes().items() if name in (sys.argv[1:] or [name])}
    quoted = {name: document_of(data, QUOTED_BYTES) for name, data in classes.items()}
    report(
        "citations_quotes",
        [quote_row(*item, match) for item in quoted.items() for match in ("retyped", "loose")],
    )
    report("citations_growth", [row for item in classes.items() for row in growth_rows(*item)])


if __name__ == "__main__":
    main()
