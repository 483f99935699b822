"""The part that each character can play in a sentence, and steps that read a text by those parts."""

import functools
import sys
from typing import NamedTuple

import numpy as np
import regex

from bytecite.columns.texts import Bytes
from bytecite.kernels.compiler import step, subroutine
from bytecite.kernels.scalars import scalar_at, scalar_start
from bytecite.kernels.table_cache import Tables, cached_tables

# Each kind is a bit, so that one test asks about several.
UPPER, LOWER, CASELESS, IDEOGRAPH, DIGIT, EXTEND, FORMAT, PREPEND = (1 << bit for bit in range(8))
SPACE, TAB, LINE_BREAK, PARAGRAPH_BREAK, EDGE = (1 << bit for bit in range(8, 13))
PERIOD, ELLIPSIS, TONE_MARK, FULL_STOP, WIDE_PERIOD, PAUSE = (1 << bit for bit in range(13, 19))
OPENER, CLOSER, INITIAL_QUOTE, FINAL_QUOTE, PLAIN_QUOTE = (1 << bit for bit in range(19, 24))
DASH, BULLET, EMOJI, SUPERSCRIPT, OTHER = (1 << bit for bit in range(24, 29))

LETTER = UPPER | LOWER | CASELESS | IDEOGRAPH
ALPHANUMERIC = LETTER | DIGIT
WHITE = SPACE | TAB | LINE_BREAK | PARAGRAPH_BREAK
TERMINATOR = PERIOD | ELLIPSIS | TONE_MARK | FULL_STOP | WIDE_PERIOD
QUOTE = INITIAL_QUOTE | FINAL_QUOTE | PLAIN_QUOTE

LF, CR, BLANK, DOT = b"\n\r ."
BLANK_LINE = 2
"""How many line breaks in one gap end a paragraph."""

# A later line overrides an earlier one.
_MEMBERS = {
    CASELESS: r"\p{L}°",
    UPPER: r"\p{Lu}\p{Lt}",
    LOWER: r"\p{Ll}--\p{Georgian}",  # Georgian starts its sentences with small letters
    IDEOGRAPH: r"\p{L}&&[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}]",
    DIGIT: r"\p{Nd}",
    FORMAT: r"\p{Cf}",
    EMOJI: r"\p{Extended_Pictographic}\p{Regional_Indicator}",
    EXTEND: r"\p{M}\p{GCB=Extend}\p{GCB=SpacingMark}\p{GCB=ZWJ}",
    PREPEND: r"\p{GCB=Prepend}",
    TAB: r"\p{White_Space}",
    SPACE: r"\p{Zs}",
    LINE_BREAK: r"\n\r",
    PARAGRAPH_BREAK: r"\p{Zp}",
    FULL_STOP: r"\p{Sentence_Terminal}།༎",
    TONE_MARK: r"!?‼‽⁇⁈⁉\u037e",
    PERIOD: r".․",
    WIDE_PERIOD: r"．﹒",
    ELLIPSIS: r"…",
    PAUSE: r",;:،؛、，；：၊",
    OPENER: r"\p{Ps}¿¡",
    CLOSER: r"\p{Pe}",
    INITIAL_QUOTE: r"\p{Pi}",
    FINAL_QUOTE: r"\p{Pf}",
    PLAIN_QUOTE: "\"'`＂",
    DASH: r"\p{Pd}",
    BULLET: r"•‣⁃◦▪▫●○■□∙",
    SUPERSCRIPT: r"⁰¹²³⁴-⁹†‡",
}


class Text(NamedTuple):
    """One document's UTF-8, and the table from `kind_table`."""

    data: Bytes
    kinds: Bytes


@functools.cache
def kind_table() -> Bytes:
    """The number of each code point's kind bit."""
    return cached_tables(_derive, [regex.__version__])["kinds"]


def _derive() -> Tables:
    everything = np.arange(sys.maxunicode + 1, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")
    kinds = np.full(len(everything), OTHER.bit_length() - 1, np.uint8)
    for kind, members in _MEMBERS.items():
        for run in regex.finditer(f"(?V1)[{members}]+", everything):
            kinds[run.start() : run.end()] = kind.bit_length() - 1
    return {"kinds": kinds}


@step
def byte_at(text: Text, position: int) -> int:
    """The byte at `position`, or zero outside the text."""
    return int(text.data[np.uint64(position)]) if 0 <= position < len(text.data) else 0


@step
def read(text: Text, position: int) -> tuple[int, int]:
    """The kind of the character that starts at `position`, and where the next one starts."""
    if position >= len(text.data):
        return EDGE, position
    byte = text.data[np.uint64(position)]
    if byte < 0x80:
        return 1 << text.kinds[byte], position + 1
    return _read_wide(text, position)


@subroutine
def _read_wide(text: Text, position: int) -> tuple[int, int]:
    scalar, width = scalar_at(text.data, position)
    return 1 << text.kinds[np.uint64(scalar)], position + width


@step
def read_back(text: Text, position: int) -> tuple[int, int]:
    """The kind of the character that ends at `position`, and where it starts."""
    if position <= 0:
        return EDGE, position
    start = scalar_start(text.data, position - 1)
    return read(text, start)[0], start


@step
def is_at(text: Text, position: int, kinds: int) -> bool:
    return read(text, position)[0] & kinds != 0


@step
def is_before(text: Text, position: int, kinds: int) -> bool:
    return read_back(text, position)[0] & kinds != 0


@step
def skip(text: Text, position: int, kinds: int) -> int:
    """Move past characters of `kinds`."""
    while True:
        kind, after = read(text, position)
        if not kind & kinds:
            return position
        position = after


@step
def skip_back(text: Text, position: int, kinds: int) -> int:
    while True:
        kind, before = read_back(text, position)
        if not kind & kinds:
            return position
        position = before


@step
def read_gap(text: Text, position: int) -> tuple[int, int]:
    """Where the white space from `position` ends, and how many line breaks it holds."""
    breaks = 0
    while True:
        kind, after = read(text, position)
        if not kind & WHITE:
            return position, breaks
        if kind == PARAGRAPH_BREAK:
            breaks += BLANK_LINE
        elif kind == LINE_BREAK and not (byte_at(text, position) == CR and byte_at(text, after) == LF):
            breaks += 1
        position = after
