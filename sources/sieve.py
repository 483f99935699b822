"""Globs, filters and the dot-name rule, applied to a path one name at a time.

A walk carries a `Sieve` down the tree, so it never enters a folder that can hold nothing it wants.
"""

import functools
import re
from collections.abc import Iterable
from enum import StrEnum
from fnmatch import fnmatchcase
from typing import NamedTuple

_ANY_FOLDERS = "**"

Remainders = frozenset[tuple[str, ...]]
"""The names that some globs have yet to match. The empty tuple is a glob that has matched."""

_MATCHED: Remainders = frozenset({()})
_NO_GLOBS = (_MATCHED, _MATCHED, frozenset[tuple[str, ...]]())


class Skip(StrEnum):
    """Why a listing passed over a file or a folder."""

    HIDDEN = "hidden"
    EXCLUDED = "excluded"
    LINK = "link"
    SPECIAL_FILE = "special file"
    CORPUS = "corpus"
    UNMATCHED = "unmatched"  # not part of the input at all, and so not counted


class Sieve(NamedTuple):
    """The state of every rule at one path. A glob that matches a folder matches all that is in it."""

    wanted: Remainders
    include: Remainders
    exclude: Remainders
    takes_hidden: bool
    is_hidden: bool = False

    @classmethod
    def at(
        cls, root: str, pattern: str, include: Iterable[str], exclude: Iterable[str], takes_hidden: bool
    ) -> "Sieve":
        """Start at the folder `root`, wanting what matches `pattern`, or everything if that is empty."""
        included = _filters_at(root, include) if include else _MATCHED
        return cls(frozenset({_names(pattern)}), included, _filters_at(root, exclude), takes_hidden)

    @property
    def is_wanted(self) -> bool:
        return () in self.wanted

    def enter(self, name: str) -> "Sieve":
        """The sieve for an entry of this folder."""
        if name[0] != "." and self[:3] == _NO_GLOBS:
            return self
        is_hidden = self.is_hidden or (name[0] == "." and not self.takes_hidden and not self._spells(name))
        return Sieve(
            _advance(self.wanted, name),
            _advance(self.include, name),
            _advance(self.exclude, name),
            self.takes_hidden,
            is_hidden,
        )

    def along(self, path: str) -> "Sieve":
        return functools.reduce(Sieve.enter, filter(None, path.split("/")), self)

    def refusal_of_folder(self) -> Skip | None:
        if not self.wanted:
            return Skip.UNMATCHED
        if self.is_hidden:
            return Skip.HIDDEN
        return Skip.EXCLUDED if () in self.exclude else None

    def refusal_of_file(self) -> Skip | None:
        if not self.is_wanted:
            return Skip.UNMATCHED
        return self.refusal_of_folder() or (None if () in self.include else Skip.EXCLUDED)

    def _spells(self, name: str) -> bool:
        """As in a shell, a glob takes a dot-name when it spells out the dot."""
        firsts = (next((part for part in names if part != _ANY_FOLDERS), "") for names in self.wanted)
        return any(first.startswith(".") and fnmatchcase(name, first) for first in firsts)


def fixed_start(glob: str) -> str:
    """What comes before a glob's first wildcard."""
    return re.split(r"[*?[]", glob, maxsplit=1)[0]


def split_glob(glob: str) -> tuple[str, str]:
    """Cut a glob into the folder that has no wildcard, with its slash, and the rest if it has one."""
    fixed = fixed_start(glob)
    cut = len(glob) if fixed == glob else fixed.rfind("/") + 1
    return glob[:cut], glob[cut:]


def _names(pattern: str) -> tuple[str, ...]:
    names = [name for name in pattern.split("/") if name not in ("", ".")]
    return (*names[:-1], "*") if names[-1:] == [_ANY_FOLDERS] else tuple(names)


def _filters_at(root: str, patterns: Iterable[str]) -> Remainders:
    """A filter may start above the root, but one that ends there does not match everything below it."""
    remainders = frozenset((_ANY_FOLDERS, *_names(pattern)) for pattern in patterns)
    for name in filter(None, root.split("/")):
        remainders = _after(remainders, name) - _MATCHED
    return remainders


def _advance(remainders: Remainders, name: str) -> Remainders:
    return remainders if not remainders or () in remainders else _after(remainders, name)


def _after(remainders: Remainders, name: str) -> Remainders:
    following = set()
    for names in remainders:
        while names and names[0] == _ANY_FOLDERS:
            following.add(names)
            names = names[1:]
        if names and fnmatchcase(name, names[0]):
            following.add(names[1:])
    return frozenset(following)
