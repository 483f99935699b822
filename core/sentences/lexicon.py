"""The language files, as one hash table from a language and a word to what is known of the word."""

import functools
import tomllib
import unicodedata
from collections.abc import Iterator
from importlib import resources
from typing import Any, NamedTuple

from bytecite.columns.texts import Bytes, Int64s
from bytecite.kernels.compiler import step
from bytecite.sentences.word_table import hash_word, roles_of, table_of

PREFIX, NUMBERING, ABBREVIATION, ENDING, UNIT = (1 << bit for bit in range(5))
STARTER, CAPITALIZED, CONTINUER, SPEECH_VERB, EXCLAIMED, TERMINATES, VOWEL = (
    1 << bit for bit in range(5, 12)
)
_LISTS = {
    "prefixes": PREFIX,
    "numbering": NUMBERING,
    "abbreviations": ABBREVIATION,
    "endings": ENDING,
    "units": UNIT,
    "starters": STARTER,
    "always_capitalized": CAPITALIZED,
    "continuers": CONTINUER,
    "speech_verbs": SPEECH_VERB,
    "exclaimed_names": EXCLAIMED,
    "terminators": TERMINATES,
    "vowels": VOWEL,
}
_DEFAULTS = "und"
_SETTING_BITS = 8


class Language(NamedTuple):
    """The table of all languages' words, the number that picks one language's, and its settings."""

    words: Int64s
    number: int
    ordinal_digits: int
    longest_abbreviation: int


@functools.lru_cache(1024)
def language_code(tag: str) -> int:
    """The number and the settings of a tag's language, as one integer, which is quick to pass to a kernel."""
    if not isinstance(tag, str):
        raise TypeError(f"language must be a tag such as 'en' or 'pt-BR', not {type(tag).__name__}.")
    primary = tag.strip().lower().replace("_", "-").partition("-")[0]
    files = _files()
    name = next(
        (name for name, rules in files.items() if primary in [name, *rules["tags"].split()]), _DEFAULTS
    )
    settings = files[_DEFAULTS] | files[name]
    code = list(files).index(name) << _SETTING_BITS | int(settings["ordinal_digits"])
    return code << _SETTING_BITS | int(settings["longest_abbreviation"])


@step
def unpack_language(code: int) -> tuple[int, int, int]:
    mask = (1 << _SETTING_BITS) - 1
    return code >> 2 * _SETTING_BITS, code >> _SETTING_BITS & mask, code & mask


@step
def look_up(language: Language, data: Bytes, start: int, end: int) -> int:
    """The roles that `language` gives the word `data[start:end]`."""
    return roles_of(language.words, hash_word(language.number, data, start, end))


@functools.cache
def all_words() -> Int64s:
    """Every language's words. Each language also has those of the defaults."""
    files = _files()
    shared = list(_entries(files[_DEFAULTS]))
    return table_of(
        (word, number, role)
        for number, rules in enumerate(files.values())
        for word, role in [*shared, *_entries(rules)]
    )


@functools.cache
def _files() -> dict[str, dict[str, Any]]:
    files = sorted((resources.files(__package__) / "languages").iterdir(), key=lambda file: file.name)
    return {file.name.removesuffix(".toml"): tomllib.loads(file.read_text("utf-8")) for file in files}


def _entries(rules: dict[str, Any]) -> Iterator[tuple[bytes, int]]:
    for name, role in _LISTS.items():
        words = rules.get(name, "")
        # `segment` does not normalize, so it meets decomposed words too.
        for word in {*words.split(), *unicodedata.normalize("NFD", words).split()}:
            for spelling in _spellings(word, role):
                yield spelling.encode(), role


def _spellings(word: str, role: int) -> set[str]:
    """A word with the capitals that it may take. One capital is an initial, and two are an acronym."""
    spellings = {word}
    if role == STARTER or (len(word) > 1 and not role & (ENDING | UNIT)):
        spellings.add(word[0].upper() + word[1:])
    if role == STARTER or len(word) > 2:
        spellings.add(word.upper())
    return spellings
