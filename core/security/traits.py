"""One integer for each scalar, holding all that the security scan needs to know of it."""

import functools
import sys
from importlib.resources import files

import numpy as np
import regex
import unicodedata2
from numpy.typing import NDArray

from bytecite.columns.texts import Bytes, Int32s
from bytecite.kernels.compiler import step
from bytecite.kernels.scalars import scalar_at, scalar_start
from bytecite.kernels.table_cache import Tables, cached_tables
from bytecite.security import RELEASE

# A scalar's part in a word. Zero ends a word, and the values from LATIN up are scripts with case.
SCRIPT = 0xF
NEUTRAL, CASELESS_LOOKALIKE, OTHER_SCRIPT, LATIN, GREEK = range(1, 6)
_SCRIPTS = ("Latin", "Greek", "Cyrillic", "Armenian", "Cherokee", "Coptic", "Georgian")
SCRIPT_COUNT = LATIN + len(_SCRIPTS)

# What a scalar without a glyph does. Zero is a scalar that shows.
ROLE = 0xF0
HIDDEN, JOINER, WORD_BREAK, SOFT_HYPHEN, SELECTOR, IDEOGRAPH_SELECTOR, TAG = range(0x10, 0x80, 0x10)
ESCAPE, DIRECTION_MARK, EMBEDDING, EMBEDDING_END, ISOLATE, ISOLATE_END = range(0x80, 0xE0, 0x10)

LETTER, SMALL, SHAPED, UNSPACED, RIGHT_TO_LEFT, EMOJI, PICTOGRAPH, IDEOGRAPH, HAS_VARIANTS = (
    1 << bit for bit in range(8, 17)
)

LOOKS_LIKE = 17
"""Bit LOOKS_LIKE + s says that a letter could pass for one of script s."""

# Within one field, a later pattern overrides an earlier one.
_PATTERNS = {
    SCRIPT: {
        NEUTRAL: r"[[0-9\p{Script=Inherited}]--\p{DI}]",
        OTHER_SCRIPT: r"[\p{LC}--\p{Script=Common}]",
        **{code: rf"[\p{{LC}}&&\p{{Script={name}}}]" for code, name in enumerate(_SCRIPTS, LATIN)},
    },
    ROLE: {
        HIDDEN: r"[[\p{DI}\p{Cc}[\p{Cf}&&\p{Block=Specials}]]--\p{White_Space}]",
        JOINER: r"[\p{Join_Control}\N{COMBINING GRAPHEME JOINER}\N{MONGOLIAN VOWEL SEPARATOR}]",
        WORD_BREAK: r"[\N{ZERO WIDTH SPACE}\N{WORD JOINER}]",
        SOFT_HYPHEN: r"\N{SOFT HYPHEN}",
        SELECTOR: r"\p{Variation_Selector}",
        IDEOGRAPH_SELECTOR: r"\p{Block=Variation_Selectors_Supplement}",
        TAG: r"\p{Block=Tags}",
        ESCAPE: r"[\x1b\x90\x98\x9b\x9d-\x9f]",  # ECMA-48's ESC, DCS, SOS, CSI, OSC, PM and APC
        DIRECTION_MARK: r"\p{Bidi_Control}",
        EMBEDDING: r"[\p{bc=LRE}\p{bc=RLE}\p{bc=LRO}\p{bc=RLO}]",
        EMBEDDING_END: r"\p{bc=PDF}",
        ISOLATE: r"[\p{bc=LRI}\p{bc=RLI}\p{bc=FSI}]",
        ISOLATE_END: r"\p{bc=PDI}",
    },
}
_FLAG_PATTERNS = {
    LETTER: r"[\p{L}\p{M}]",
    SMALL: r"\p{Ll}",
    SHAPED: r"[[\p{jt=D}\p{jt=R}\p{jt=L}\p{jt=C}\p{scx=Arabic}\p{scx=Hebrew}\p{scx=Tifinagh}\P{InSC=Other}]"
    r"--\p{Latin1Supplement}--\p{ASCII}--\p{Block=General_Punctuation}]",
    UNSPACED: r"[\p{Line_Break=SA}\p{Script=Tibetan}\p{Script=Javanese}\p{Script=Balinese}]",
    RIGHT_TO_LEFT: r"[\p{bc=R}\p{bc=AL}\p{bc=AN}]",
    EMOJI: r"[\p{Emoji}\p{Extended_Pictographic}]",
    PICTOGRAPH: r"[\p{Extended_Pictographic}\p{Emoji_Modifier}]",
    IDEOGRAPH: r"\p{Ideographic}",
    HAS_VARIANTS: r"[[\p{S}\p{P}\p{Lo}\p{Mc}\p{Math}\p{Script=Mongolian}\p{ea=F}]--\p{ASCII}]",
}


@functools.cache
def load_traits() -> Int32s:
    return cached_tables(_derive, [RELEASE, regex.__version__, unicodedata2.unidata_version])["traits"]


@step
def traits_at(data: Bytes, position: int, traits: Int32s) -> int:
    """The traits of the scalar that starts at `position`. The end of the text reads as a control."""
    return int(traits[scalar_at(data, position)[0]])


@step
def traits_before(data: Bytes, position: int, traits: Int32s) -> int:
    return traits_at(data, scalar_start(data, position - 1), traits) if position else 0


def _derive() -> Tables:
    scalars = "".join(map(chr, range(sys.maxunicode + 1)))

    def matching(pattern: str) -> NDArray[np.bool_]:
        found = np.zeros(len(scalars), np.bool_)
        for run in regex.finditer(f"(?V1){pattern}+", scalars):
            found[run.start() : run.end()] = True
        return found

    traits = np.zeros(len(scalars), np.int32)
    for field, patterns in _PATTERNS.items():
        for value, pattern in patterns.items():
            chosen = matching(pattern)
            traits[chosen] = traits[chosen] & ~field | value
    for flag, pattern in _FLAG_PATTERNS.items():
        traits[matching(pattern) & (traits & ROLE == 0)] |= flag
    _add_lookalikes(traits)
    return {"traits": traits}


def _add_lookalikes(traits: Int32s) -> None:
    for line in (files("bytecite.security") / "confusables.txt").read_text().splitlines():
        if line.startswith("#"):
            continue
        group = [int(code, 16) for code in line.split()]
        # Latin has a phonetic twin for most Cyrillic letters, so only its ASCII letters count.
        models = [code for code in group if traits[code] & SCRIPT > LATIN or chr(code).isascii()]
        for script in {traits[code] & SCRIPT for code in models}:
            traits[group] |= 1 << LOOKS_LIKE + script
    traits[(traits & SCRIPT == 0) & (traits >> LOOKS_LIKE + LATIN & 1 == 1)] |= CASELESS_LOOKALIKE
    for code in np.flatnonzero(traits & SCRIPT >= OTHER_SCRIPT):
        base = ord(unicodedata2.normalize("NFD", chr(code))[0])
        traits[code] |= (traits[base] >> LOOKS_LIKE | 1 << (traits[code] & SCRIPT)) << LOOKS_LIKE
