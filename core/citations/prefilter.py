"""An RE2 pattern that every text with a match for a quote satisfies, and few others do."""

import functools
import sys
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import regex

from bytecite.citations.quotes import LOOSE, composed
from bytecite.citations.search_key import PLAIN_PUNCTUATION, WHITE_SPACE, is_unspaced, loosened, respaced

_MOST_SCALARS = 48
"""Enough of a quote to be rare, and few enough for RE2's automaton to stay small."""


def prefilter(exact: str, match: str) -> str:
    key = respaced(composed(exact)).strip(" ")
    # RE2 skips ahead to a pattern's opening literal, so the pattern opens with the longest word.
    longest_word = key.index(max(key.split(" "), key=len))
    start = min(longest_word, key.rfind(" ", 0, max(len(key) - _MOST_SCALARS // 2, 0)) + 1)
    key = key[start : start + 2 * _MOST_SCALARS]
    atoms = _loose_atoms(loosened(key)) if match == LOOSE else _retyped_atoms(key)
    return "".join(atoms[:_MOST_SCALARS])


def _retyped_atoms(key: str) -> list[str]:
    atoms = []
    for character, following in zip(key, key[1:] + " ", strict=False):
        atom = _one_of(WHITE_SPACE) + "+" if character == " " else _one_of(character)
        may_wrap = is_unspaced(character) or is_unspaced(following)
        atoms.append(atom + _one_of(WHITE_SPACE) + "*" if may_wrap else atom)
    return atoms


def _loose_atoms(key: str) -> list[str]:
    """A scalar of the text that folds to several may stand for the first of them, with the others absent."""
    key = key.replace(" ", "")
    choices, optional = [{character} for character in key], set[int]()
    for folded, originals in _unfoldings().items():
        for index in range(len(key)) if folded in key else ():
            if key.startswith(folded, index):
                choices[index] |= originals
                optional.update(range(index + 1, index + len(folded)))
    return [
        _one_of(choice) + "?" * (index in optional) + _one_of(WHITE_SPACE) + "*"
        for index, choice in enumerate(choices)
    ]


@functools.cache
def _unfoldings() -> dict[str, set[str]]:
    """The scalars that `loosened` changes, by what it makes of them."""
    scalars = np.arange(sys.maxunicode + 1, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")
    originals = defaultdict(set)
    for members in (r"\p{Cased}", *PLAIN_PUNCTUATION.values()):
        for character in regex.findall(members, scalars):
            originals[loosened(character)].add(character)
    return originals


def _one_of(characters: Iterable[str]) -> str:
    return "[" + "".join(rf"\x{{{ord(character):x}}}" for character in sorted(characters)) + "]"
