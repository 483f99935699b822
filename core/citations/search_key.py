"""A text with the differences that retyping makes taken out, and the map back to the text."""

import functools

import numpy as np
import regex

from bytecite.citations.marks import code_points, scalar_starts
from bytecite.columns.texts import Int32s

WHITE_SPACE = "".join(regex.findall(r"\p{White_Space}", "".join(map(chr, range(0x3001)))))
UNSPACED = (
    r"[\p{Han}\p{Hiragana}\p{Block=Katakana}\p{Line_Break=Complex_Context}"
    r"\p{Block=CJK_Symbols_And_Punctuation}\p{East_Asian_Width=Fullwidth}]"
)
"""Scripts without spaces between words, where a line may be wrapped anywhere."""

PLAIN_PUNCTUATION = {"'": "[‘’‚‛‹›ʼ′]", '"': "[“”„‟«»″]", "-": r"[^\P{Dash}-]"}

_UNUSUAL_SPACE = regex.compile(r"\p{White_Space}{2,}|[^\P{White_Space} ]")
_HAS_UNSPACED = regex.compile(UNSPACED)
_IDLE_SPACE = regex.compile(rf" (?:(?={UNSPACED})|(?<={UNSPACED} ))")
_TYPOGRAPHY = {plain: regex.compile(variants) for plain, variants in PLAIN_PUNCTUATION.items()}


def respaced(text: str) -> str:
    """Make each run of white space one space, or nothing if an unspaced script touches it."""
    if "  " in text or not text.isprintable():  # the space is the only white space that is printable
        text = _UNUSUAL_SPACE.sub(" ", text)
    return text if text.isascii() else _IDLE_SPACE.sub("", text)


def loosened(text: str) -> str:
    """Fold letter case, quotation marks and dashes. A scalar becomes one to three, in any context."""
    if not text.isascii():
        for plain, variants in _TYPOGRAPHY.items():
            text = variants.sub(plain, text)
    return text.casefold()


def is_unspaced(character: str) -> bool:
    return _HAS_UNSPACED.match(character) is not None


class SearchKey:
    """`key` is derived from NFC text and never decomposed, so no letter matches a part of another."""

    def __init__(self, text: bytes, is_loose: bool) -> None:
        self._text, self._is_loose = text, is_loose
        self.key = self.derive(text.decode())

    def derive(self, text: str) -> str:
        return loosened(respaced(text)) if self._is_loose else respaced(text)

    def span(self, start: int, end: int) -> tuple[int, int] | None:
        """The text's bytes under a range that has no space at either end; None if it splits a scalar."""
        origins = self._origins
        if origins[start] == origins[start - 1] or origins[end] == origins[end - 1]:
            return None
        last = origins[end - 1]
        return origins[start], last + _UTF8_WIDTHS[self._text[last] >> 4]

    @functools.cached_property
    def _origins(self) -> memoryview:
        """Where each scalar of the key starts in the text. Spaces, and one place past the end, have -1."""
        text = self._text.decode()
        origins = np.full(len(self.key) + 1, -1, np.int32)
        starts = np.flatnonzero(scalar_starts(self._text)[:-1]).astype(np.int32)
        # Apart from white space, the key has the text's scalars in order, some of them expanded.
        scalars = code_points(text)
        copies = _copies_in_key(text if self._is_loose else "", int(scalars.max()))[scalars]
        origins[:-1][code_points(self.key) != ord(" ")] = starts.repeat(copies)
        return origins.data


_UTF8_WIDTHS = (*[1] * 12, 2, 2, 3, 4)  # by the high half of the lead byte


def _copies_in_key(folded: str, highest: int) -> Int32s:
    """How many scalars other than spaces each scalar puts in a key, if those of `folded` are case-folded."""
    copies = np.ones(max(highest, ord(WHITE_SPACE[-1])) + 1, np.int32)
    for character in set(folded):
        copies[ord(character)] = len(character.casefold())
    copies[code_points(WHITE_SPACE)] = 0
    return copies
