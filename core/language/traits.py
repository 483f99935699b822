"""What the detector needs to know of each scalar, as bits."""

import numpy as np
import regex

from bytecite.kernels.table_cache import Tables, cached_tables
from bytecite.language.parameters import PARAMETERS

LATIN = 1 << 0
SPACED = 1 << 1
"""A letter of another known script that puts spaces between words."""
UNSPACED = 1 << 2
UNKNOWN_SCRIPT = 1 << 3
UPPER = 1 << 4
LOWER = 1 << 5
DIGIT = 1 << 6
CODE_SIGN = 1 << 7
STATEMENT_SIGN = 1 << 8
ENDS_CLAUSE = 1 << 9
ENDS_SENTENCE = 1 << 10
CLOSES = 1 << 11
JOINS_PREVIOUS = 1 << 12
JOINS_NEXT = 1 << 13
"""Without one of these two bits, neighbouring scalars are in different grapheme clusters."""
NOT_ASCII = 1 << 14
PLACEHOLDS = 1 << 15
LETTER = LATIN | SPACED | UNSPACED | UNKNOWN_SCRIPT

CASED_SCALARS = 0x2000
"""Capitals from here on are of no language that the model knows."""

_SCALARS = 0x110000


def trait_tables() -> Tables:
    """`traits` by scalar, and `lower_case`: the UTF-8 of a lower case that is as wide, first byte lowest."""
    return cached_tables(_derive, [regex.__version__, PARAMETERS["scripts"], PARAMETERS["unspaced_scripts"]])


def _derive() -> Tables:
    scalars = np.arange(_SCALARS, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")
    traits = np.zeros(_SCALARS, np.uint16)
    for trait, members in _classes().items():
        for run in regex.finditer(f"[{members}]+", scalars, regex.VERSION1):
            traits[run.start() : run.end()] |= trait
    lower_case = [int.from_bytes(_lower_case(scalar), "little") for scalar in scalars[:CASED_SCALARS]]
    return {"traits": traits, "lower_case": np.array(lower_case, np.uint32)}


def _classes() -> dict[int, str]:
    spaced, unspaced = (
        "".join(rf"\p{{Script={name}}}" for name in PARAMETERS[key].split())
        for key in ("scripts", "unspaced_scripts")
    )
    return {
        LATIN: r"\p{L}&&\p{Script=Latin}",
        SPACED: rf"\p{{L}}&&[{spaced}]--\p{{Script=Latin}}",
        UNSPACED: rf"[\p{{L}}\p{{M}}]&&[{unspaced}]",
        UNKNOWN_SCRIPT: rf"\p{{L}}--[{spaced}{unspaced}\p{{Script=Common}}]",
        UPPER: r"\p{Lu}",
        LOWER: r"\p{Ll}",
        DIGIT: "0-9",
        CODE_SIGN: r"=_{}\[\]<>\\|@#*+$~^`",
        PLACEHOLDS: "%",
        STATEMENT_SIGN: "={}",
        ENDS_CLAUSE: r"\p{Terminal_Punctuation}\p{Pe}\p{Pf}" + '"',
        ENDS_SENTENCE: r"\p{Sentence_Terminal}…།",
        CLOSES: r"\p{Pe}\p{Pf}\p{Pi}'" + '"',
        JOINS_PREVIOUS: r"\p{GCB=Extend}\p{GCB=ZWJ}\p{GCB=SpacingMark}\p{GCB=V}\p{GCB=T}\p{GCB=RI}",
        JOINS_NEXT: r"\p{GCB=Prepend}\p{GCB=L}\p{GCB=Extend}\p{GCB=ZWJ}\p{InCB=Linker}",
        NOT_ASCII: r"^\x00-\x7f",
    }


def _lower_case(scalar: str) -> bytes:
    own, lower = scalar.encode(), scalar.lower().encode()
    return lower if len(lower) == len(own) else own
