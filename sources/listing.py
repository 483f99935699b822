"""The files that a run's inputs stand for: files, folders, globs, and their gs:// likes."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from bytecite.errors import IngestError
from bytecite.sources.files import SourceFile
from bytecite.sources.options import Selection
from bytecite.sources.sieve import Sieve
from bytecite.sources.uris import GCS_SCHEME, folders_above, location_of, uri_of
from bytecite.sources.walks import BucketWalk, DiskWalk, Walk

_URL = re.compile(r"[a-z][a-z0-9+.-]*://")


@dataclass(frozen=True)
class Listing:
    """What was found. A skipped folder counts once, whatever it holds."""

    files: list[SourceFile]
    skipped: Counter[str]
    failures: list[tuple[str, IngestError]]
    empty_inputs: list[str]
    _walks_by_root: dict[str, list[Walk]]
    _seen: set[str]

    def has_gone(self, uri: str) -> bool:
        """Whether an input would have listed this file if it still existed, and it does not."""
        return uri not in self._seen and any(not sieve.refusal_of_file() for sieve in self._sieves(uri))

    def is_settled(self, uri: str) -> bool:
        """Whether this listing entered a folder that once failed, or found that nothing is there any more."""
        return uri not in self._seen and any(
            not sieve.refusal_of_folder() for sieve in self._sieves(uri.rstrip("/") + "/")
        )

    def _sieves(self, uri: str) -> Iterator[Sieve]:
        location = location_of(uri)
        for folder in folders_above(location):
            for walk in self._walks_by_root.get(folder + "/", ()):
                if sieve := walk.sieve_for(location):
                    yield sieve


def list_inputs(
    inputs: Sequence[str], selection: Selection | None = None, corpus: str | None = None
) -> Listing:
    """List each file once, in order of URI. Raises FileNotFoundError for an input that names nothing."""
    corpus = corpus and location_of(uri_of(corpus)).rstrip("/")
    walks = [_walk(os.fspath(name), selection or Selection(), corpus) for name in inputs]
    files = {file.uri: file for walk in walks for file in walk.files}
    failures = {uri: error for walk in walks for uri, error in walk.failures.items() if uri not in files}
    skipped = {uri: reason for walk in walks for uri, reason in walk.skipped.items() if uri not in files}
    walks_by_root: dict[str, list[Walk]] = {}
    for walk in walks:
        for root in walk.roots:
            walks_by_root.setdefault(root, []).append(walk)
    return Listing(
        files=[files[uri] for uri in sorted(files)],
        skipped=Counter(str(reason) for reason in skipped.values()),
        failures=sorted(failures.items()),
        empty_inputs=[name for name, walk in zip(inputs, walks, strict=True) if not walk.files],
        _walks_by_root=walks_by_root,
        _seen={*files, *failures, *skipped},
    )


def _walk(name: str, selection: Selection, corpus: str | None) -> Walk:
    location = location_of(name)
    walk = (BucketWalk if location.startswith(GCS_SCHEME) else DiskWalk)(selection, corpus)
    if location:
        walk.visit(str(Path.home()) + location[1:] if location.startswith("~/") else location)
    if walk.has_match or walk.failures:
        return walk
    if _URL.match(location) and not location.startswith(GCS_SCHEME):
        raise FileNotFoundError(f"{name}: an input is a path, a glob or a gs:// URL. Copy these files first.")
    raise FileNotFoundError(f"{name or repr(name)}: no such file or folder, and no match as a glob.")
