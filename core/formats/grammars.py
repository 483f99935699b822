"""Which wheel and which queries read each programming language."""

import functools
import tomllib
from importlib.resources import files
from typing import NamedTuple

_FOLDER = files("bytecite.formats")


class Grammar(NamedTuple):
    module: str
    query: str
    entry: str = "language"
    indented: bool = False


@functools.cache
def grammar_of(language: str) -> Grammar:
    settings = tomllib.loads((_FOLDER / "grammars.toml").read_text())[language]
    queries = [(_FOLDER / "queries" / f"{name}.scm").read_text() for name in settings.pop("queries")]
    return Grammar(query="".join(queries), **settings)
