"""Every place where a quote occurs in one text."""

import functools
from collections.abc import Iterator
from typing import AnyStr, NamedTuple

import unicodedata2

from bytecite.citations.search_key import WHITE_SPACE, SearchKey, is_unspaced, respaced

EXACT, RETYPED, LOOSE = MATCHES = ("exact", "retyped", "loose")


class Occurrence(NamedTuple):
    start: int
    end: int
    how: str


def check_quote(exact: str, prefix: str, suffix: str, match: str) -> None:
    if not (isinstance(exact, str) and isinstance(prefix, str) and isinstance(suffix, str)):
        raise TypeError("A quote, its prefix and its suffix are each a str.")
    if match not in MATCHES:
        raise ValueError(f"match must be one of {', '.join(MATCHES)}.")


def composed(quote: str) -> str:
    return quote if quote.isascii() else unicodedata2.normalize("NFC", quote)


class QuoteFinder:
    """Searches one normalized text, and keeps the keys that it derives for later searches."""

    def __init__(self, text: bytes) -> None:
        self._text = text

    @functools.cached_property
    def _retyped(self) -> SearchKey:
        return SearchKey(self._text, is_loose=False)

    @functools.cached_property
    def _loose(self) -> SearchKey:
        return SearchKey(self._text, is_loose=True)

    def find(self, exact: str, prefix: str, suffix: str, match: str) -> list[Occurrence]:
        """All occurrences in order, overlapping ones included."""
        check_quote(exact, prefix, suffix, match)
        if match == EXACT:
            return self._find_literally(exact, prefix, suffix)
        search = self._loose if match == LOOSE else self._retyped
        quote = search.derive(composed(exact)).strip(" ")
        if not quote:
            return []
        before = search.derive(composed(prefix)).strip(" ") if prefix else ""
        after = search.derive(composed(suffix)).strip(" ") if suffix else ""
        # White space at the quote's edge is never required, but it does say that a word ends there.
        starts_word = _has_space(prefix[-1:], exact[0])
        ends_word = _has_space(exact[-1], suffix[:1])
        found = []
        for start in _starts_in_context(search.key, before, quote, after):
            end = start + len(quote)
            if (starts_word and _splits_word(search.key, start)) or (
                ends_word and _splits_word(search.key, end)
            ):
                continue
            if span := search.span(start, end):
                found.append(self._classified(*span, exact, match))
        return found

    def _find_literally(self, exact: str, prefix: str, suffix: str) -> list[Occurrence]:
        before, quote, after = map(_utf8, (prefix, exact, suffix))
        starts = _starts(self._text, before + quote + after) if quote else ()
        return [Occurrence(start + len(before), start + len(before) + len(quote), EXACT) for start in starts]

    def _classified(self, start: int, end: int, exact: str, match: str) -> Occurrence:
        """An exact match also takes in the white space that the quote starts or ends with."""
        literal = _utf8(exact)
        padded_start = start - len(literal) + len(_utf8(exact.lstrip(WHITE_SPACE)))
        if padded_start >= 0 and self._text.startswith(literal, padded_start):
            return Occurrence(padded_start, padded_start + len(literal), EXACT)
        if match == LOOSE and respaced(self._text[start:end].decode()) != respaced(composed(exact)).strip(
            " "
        ):
            return Occurrence(start, end, LOOSE)
        return Occurrence(start, end, RETYPED)


def _starts_in_context(key: str, before: str, quote: str, after: str) -> Iterator[int]:
    """Where `quote` lies between `before` and `after`, a space apart or not. The longest leads the search."""
    if len(quote) >= max(len(before), len(after)):
        starts = _starts(key, quote)
    elif len(before) >= len(after):
        starts = (_skip_space(key, start + len(before)) for start in _starts(key, before))
    else:
        starts = (_back_over_space(key, start) - len(quote) for start in _starts(key, after))
    for start in starts:
        if (
            start >= 0
            and key.startswith(quote, start)
            and key.endswith(before, 0, _back_over_space(key, start))
            and key.startswith(after, _skip_space(key, start + len(quote)))
        ):
            yield start


def _starts(text: AnyStr, part: AnyStr) -> Iterator[int]:
    start = text.find(part)
    while start >= 0:
        yield start
        start = text.find(part, start + 1)


def _skip_space(key: str, index: int) -> int:
    return index + key.startswith(" ", index)


def _back_over_space(key: str, index: int) -> int:
    return index - key.endswith(" ", 0, index)


def _has_space(left: str, right: str) -> bool:
    return (left + right).strip(WHITE_SPACE) != left + right


def _splits_word(text: str, index: int) -> bool:
    return 0 < index < len(text) and joins_word(text[index - 1], text[index])


def joins_word(left: str, right: str) -> bool:
    """Whether two neighbouring characters belong to one word of a script that spaces its words."""
    return left.isalnum() and right.isalnum() and not (is_unspaced(left) or is_unspaced(right))


def _utf8(text: str) -> bytes:
    """A lone surrogate becomes bytes that no normalized text holds."""
    return text.encode(errors="surrogatepass")
