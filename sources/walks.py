"""Finding the files of one input, on disk or in a bucket, by the same rules."""

# Paths stay strings: a Path for each of 100,000 files costs more than the walk.
# ruff: noqa: PTH110, PTH112, PTH116

import heapq
import os
import stat
from abc import ABC, abstractmethod
from contextlib import suppress

from bytecite.errors import IngestError
from bytecite.sources.files import SourceFile, describe, unreadable
from bytecite.sources.options import Selection
from bytecite.sources.sieve import Sieve, Skip, fixed_start, split_glob
from bytecite.sources.uris import folders_above, location_of, uri_of, uri_of_resolved


class Walk(ABC):
    """What one input holds. A location is a resolved path or a gs:// URL, and a root ends with a slash."""

    def __init__(self, selection: Selection, corpus: str | None) -> None:
        self.files: list[SourceFile] = []
        self.skipped: dict[str, Skip] = {}
        self.failures: dict[str, IngestError] = {}
        self.roots: dict[str, Sieve] = {}
        self.has_match = False
        self._selection = selection
        self._corpus = corpus

    @abstractmethod
    def visit(self, location: str) -> None:
        """Take `location` as a file or a folder if there is one of that name, and otherwise as a glob."""

    def sieve_for(self, location: str) -> Sieve | None:
        """The rules that would apply there, if every folder on the way was seen whole."""
        for folder in folders_above(location):
            uri = uri_of_resolved(folder or "/")
            if uri in self.failures or self.skipped.get(uri) in (Skip.LINK, Skip.CORPUS):
                return None
            if sieve := self.roots.get(folder + "/"):
                return sieve.along(location[len(folder) :])
        return None

    def _sieve_at(self, root: str, pattern: str = "") -> Sieve:
        rules = self._selection
        return Sieve.at(root, pattern, rules.include, rules.exclude, rules.hidden)

    def _sieve_of_named_file(self, location: str) -> Sieve:
        folder, _, name = location.rpartition("/")
        return self._sieve_at(folder)._replace(takes_hidden=True).enter(name)

    def _in_corpus(self, location: str) -> bool:
        return self._corpus is not None and (location + "/").startswith(self._corpus + "/")

    def _passes(self, location: str, refusal: Skip | None) -> bool:
        """Note the refusal, if there is one."""
        if refusal is None and self._in_corpus(location):
            refusal = Skip.CORPUS
        if refusal is not None and refusal != Skip.UNMATCHED:
            self.skipped[uri_of_resolved(location)] = refusal
        return refusal is None

    def _fail(self, location: str, error: OSError) -> None:
        self.failures[uri_of_resolved(location)] = unreadable(error)


class DiskWalk(Walk):
    """Enters each real folder once, so links cannot make it loop."""

    def __init__(self, selection: Selection, corpus: str | None) -> None:
        super().__init__(selection, corpus)
        self._root = ""
        self._entered: set[str] = set()
        self._pending: list[tuple[str, Sieve]] = []
        self._linked_folders: list[tuple[str, str, Sieve]] = []

    def visit(self, location: str) -> None:
        path = location_of(uri_of(location))
        try:
            status = os.stat(location)
        except (FileNotFoundError, NotADirectoryError):
            folder, pattern = split_glob(location)
            if pattern and os.path.isdir(folder or "."):
                self._walk_tree(os.path.realpath(folder), pattern)
            return
        except OSError as error:
            self._fail(path, error)
            return
        self.has_match = True
        if stat.S_ISDIR(status.st_mode):
            self._walk_tree(path, "")
        elif self._passes(path, self._sieve_of_named_file(path).refusal_of_file()):
            self._add_file(path, status)

    def _walk_tree(self, folder: str, pattern: str) -> None:
        self._root = folder.rstrip("/") + "/"
        if self._passes(folder, None):
            self._walk_from(folder, self._sieve_at(folder, pattern))
        # Links come last, so that a folder's own path decides which rules apply to it.
        while self._linked_folders:
            link, target, sieve = heapq.heappop(self._linked_folders)
            is_loop = target in self._entered or self._root.startswith(target.rstrip("/") + "/")
            if self._passes(link, Skip.LINK if is_loop else None):
                self._walk_from(target, sieve)

    def _walk_from(self, top: str, sieve: Sieve) -> None:
        self.roots[top.rstrip("/") + "/"] = sieve
        self._pending.append((top, sieve))
        while self._pending:
            folder, sieve = self._pending.pop()
            if folder not in self._entered:
                self._entered.add(folder)
                self._read_folder(folder, sieve)

    def _read_folder(self, folder: str, sieve: Sieve) -> None:
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    self._read_entry(entry, sieve.enter(entry.name))
        except OSError as error:
            self._fail(folder, error)

    def _read_entry(self, entry: os.DirEntry[str], sieve: Sieve) -> None:
        self.has_match |= sieve.is_wanted
        try:
            if entry.is_symlink():
                self._read_link(entry.path, sieve)
            elif entry.is_dir():
                if self._passes(entry.path, sieve.refusal_of_folder()):
                    self._pending.append((entry.path, sieve))
            elif self._passes(entry.path, sieve.refusal_of_file()):
                self._add_file(entry.path, entry.stat())
        except FileNotFoundError:
            pass  # deleted since its folder was read
        except OSError as error:
            self._fail(entry.path, error)

    def _read_link(self, link: str, sieve: Sieve) -> None:
        target = os.path.realpath(link)
        is_folder, is_dangling = os.path.isdir(target), not os.path.exists(target)
        # A dangling link may have led to a folder on a disk that is not mounted, whose files have not gone.
        refusal = sieve.refusal_of_folder() if is_folder or is_dangling else sieve.refusal_of_file()
        is_followed = self._selection.follow_links or (target.startswith(self._root) and not is_folder)
        if is_dangling or not is_followed:
            refusal = refusal or Skip.LINK
        elif self._in_corpus(target):
            refusal = refusal or Skip.CORPUS
        if not self._passes(link, refusal):
            return
        if is_folder:
            heapq.heappush(self._linked_folders, (link, target, sieve))
        else:
            self._add_file(link, os.stat(target))

    def _add_file(self, path: str, status: os.stat_result) -> None:
        if stat.S_ISREG(status.st_mode):
            self.files.append(SourceFile.on_disk(uri_of_resolved(path), status))
        else:
            self._passes(path, Skip.SPECIAL_FILE)


class BucketWalk(Walk):
    """Treats each slash in an object's name as a folder."""

    def visit(self, location: str) -> None:
        root = location.rstrip("/") + "/"
        try:
            with suppress(FileNotFoundError):
                self._add_named(describe(location))
                return
            self._list(root, "")
            folder, pattern = split_glob(location)
            if pattern and not self.has_match:
                self._list(folder, pattern)
        except FileNotFoundError:
            pass  # there is no such bucket
        except OSError as error:
            self.roots.clear()
            self._fail(location, error)

    def _add_named(self, file: SourceFile) -> None:
        self.has_match = True
        if self._passes(file.uri, self._sieve_of_named_file(file.uri).refusal_of_file()):
            self.files.append(file)

    def _list(self, root: str, pattern: str) -> None:
        from bytecite.store.gcs_client import list_objects

        self.roots[root] = self._sieve_at(root, pattern)
        for stored in list_objects(root + fixed_start(pattern)):
            if self._reaches(root, stored.url):
                self.files.append(SourceFile.in_bucket(stored))

    def _reaches(self, root: str, url: str) -> bool:
        location, sieve = root, self.roots[root]
        *folders, name = url.removeprefix(root).split("/")
        self.has_match |= sieve.along(url.removeprefix(root)).is_wanted
        for folder in folders:
            sieve = sieve.along(folder)
            if not self._passes(location + folder, sieve.refusal_of_folder()):
                return False
            location += folder + "/"
        # A name that ends with a slash stands for an empty folder.
        return bool(name) and self._passes(url, sieve.enter(name).refusal_of_file())
