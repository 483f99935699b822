"""How a file is named in a corpus, and what its name says of its contents."""

import functools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote_from_bytes, unquote_to_bytes

from bytecite.recipe import format_of

GCS_SCHEME = "gs://"
GZIP, ZSTD = ".gz", ".zst"
JSON_LINES, PARQUET = "jsonl", "parquet"

_FILE_SCHEME = "file://"
_CONTAINERS = {".jsonl": JSON_LINES, ".ndjson": JSON_LINES, ".parquet": PARQUET}


class Packing(NamedTuple):
    """What a name's extensions stand for, in any letter case."""

    compression: str | None
    container: str | None
    format: str
    """What `auto` means for the file, or for its records."""


def packing_of(uri: str) -> Packing:
    """A run asks several times for each file, so the answer is kept by extension."""
    last = uri.rfind(".")
    is_compressed = uri[last:].lower() in (GZIP, ZSTD)
    return _packing(uri[max(uri.rfind(".", 0, last), 0) if is_compressed else last :])


@functools.lru_cache(1024)
def _packing(ending: str) -> Packing:
    name = ending.rpartition("/")[2].lower()
    compression = name[name.rindex(".") :] if name.endswith((GZIP, ZSTD)) else None
    name = name.removesuffix(compression or "")
    return Packing(compression, _CONTAINERS.get(name[name.rfind(".") :]), format_of(name))


def holds_records(uri: str) -> bool:
    """Whether the file is JSONL or Parquet, and so holds a source for each record."""
    return packing_of(uri).container is not None


def uri_of(path_or_uri: str | os.PathLike[str]) -> str:
    """The one name of a file or folder, however it was spelled.

    Links to folders are resolved. A link to a file keeps its own name, whose extension gives the format.
    """
    location = location_of(os.fspath(path_or_uri))
    if location.startswith(GCS_SCHEME):
        return location
    path = Path(location)
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises where a folder may not be searched)
        return uri_of_resolved(os.path.realpath(path))
    return uri_of_resolved(str(Path(os.path.realpath(path.parent), path.name)))


def uri_of_resolved(path: str) -> str:
    """A path is its own URI, unless it is not UTF-8. No path starts with `file://`, so none collides."""
    try:
        path.encode()
    except UnicodeEncodeError:
        return _FILE_SCHEME + quote_from_bytes(os.fsencode(path))
    return path


def location_of(uri: str) -> str:
    """The path or gs:// URL to open."""
    if uri.startswith(_FILE_SCHEME):
        return os.fsdecode(unquote_to_bytes(os.fsencode(uri.removeprefix(_FILE_SCHEME))))
    return uri


def folders_above(location: str) -> Iterator[str]:
    """From the nearest up, each without its final slash."""
    while "/" in location:
        location = location.rpartition("/")[0]
        yield location
