"""Tells a hyphen that only breaks a word at the end of a line from one that belongs to the word."""

import functools
import tomllib
from importlib import resources
from typing import NamedTuple

from bytecite.columns.texts import Int64s
from bytecite.kernels.compiler import step, subroutine
from bytecite.sentences.characters import (
    ALPHANUMERIC,
    DIGIT,
    LOWER,
    UPPER,
    Text,
    byte_at,
    is_at,
    is_before,
)
from bytecite.sentences.word_table import add_roles, hash_word, roles_of, table_of
from bytecite.sentences.words import Word, word_at, word_before

HYPHEN = ord("-")

# What `judge_hyphen` finds.
NOT_IN_A_WORD, BREAKS_WORD, JOINS_WORDS = range(3)

_FIRST_PART, _LAST_PART, _CONJUNCTION, _SEEN = (1 << bit for bit in range(4))
_LISTS = {"first_parts": _FIRST_PART, "last_parts": _LAST_PART, "conjunctions": _CONJUNCTION}
_CASE_BIT = 0x20


class Compounds(NamedTuple):
    """The listed words, and a table of the compounds that this document spells within a line."""

    listed: Int64s
    seen: Int64s


@functools.cache
def listed_words() -> Int64s:
    lists = tomllib.loads((resources.files(__package__) / "hyphens.toml").read_text("utf-8"))
    return table_of(
        (spelling.encode(), 0, role)
        for name, role in _LISTS.items()
        for word in lists[name].split()
        for spelling in (word, word.capitalize())
    )


@step
def note_compound(text: Text, compounds: Compounds, hyphen: int) -> None:
    if is_at(text, hyphen + 1, ALPHANUMERIC):
        add_roles(
            compounds.seen, _pair_key(text, word_before(text, hyphen), word_at(text, hyphen + 1)), _SEEN
        )


@subroutine
def judge_hyphen(text: Text, compounds: Compounds, hyphen: int, rest: int) -> int:
    """Judge the hyphen that ends a line. The next line's text starts at `rest`."""
    before, after = word_before(text, hyphen), word_at(text, rest)
    after_roles = _roles(text, compounds, after)
    if not before.letters or not after.letters or after_roles & _CONJUNCTION:
        return NOT_IN_A_WORD
    is_in_capitals = before.kinds == UPPER and after.kinds == UPPER
    changes_case = (after.first == UPPER or is_before(text, hyphen, UPPER)) and not is_in_capitals
    # Typesetters break a compound at its own hyphens, and never leave one letter behind.
    is_in_compound = byte_at(text, before.start - 1) == HYPHEN or byte_at(text, after.end) == HYPHEN
    is_real = (
        changes_case
        or is_in_compound
        or (before.kinds | after.kinds) & DIGIT != 0
        or (before.letters == 1 and before.first & (UPPER | LOWER) != 0)
        or _roles(text, compounds, before) & _FIRST_PART != 0
        or after_roles & _LAST_PART != 0
        or roles_of(compounds.seen, _pair_key(text, before, after)) != 0
    )
    return JOINS_WORDS if is_real else BREAKS_WORD


@step
def _roles(text: Text, compounds: Compounds, word: Word) -> int:
    return roles_of(compounds.listed, hash_word(0, text.data, word.start, word.end))


@step
def _pair_key(text: Text, before: Word, after: Word) -> int:
    """The same for both cases of an ASCII first letter."""
    key = hash_word(byte_at(text, before.start) | _CASE_BIT, text.data, before.start + 1, before.end)
    return hash_word(key, text.data, after.start, after.end)
