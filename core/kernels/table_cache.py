"""Lookup tables that are slow to derive, kept in the user's cache folder."""

import hashlib
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
from numpy.typing import NDArray

Tables = Mapping[str, NDArray[Any]]


def cached_tables(derive: Callable[[], Tables], releases: Sequence[str]) -> Tables:
    """Return `derive()` as read-only arrays, mapped from disk when an earlier process derived them.

    The key is the source of `derive`'s module and the `releases` of the libraries that it reads.
    """
    source = Path(str(sys.modules[derive.__module__].__file__)).read_bytes()
    key = hashlib.sha256(source + repr((derive.__name__, *releases)).encode()).hexdigest()[:24]
    folder = platformdirs.user_cache_path("bytecite") / key
    with suppress(OSError, ValueError, EOFError):
        names = (folder / "names").read_text().split()
        return {name: np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r")) for name in names}
    tables = {name: np.ascontiguousarray(table) for name, table in derive().items()}
    for table in tables.values():
        table.setflags(write=False)
    with suppress(OSError):  # without a cache, each process derives its own
        _save(tables, folder)
    return tables


def _save(tables: Tables, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        for name, table in tables.items():
            np.save(Path(scratch, f"{name}.npy"), table)
        Path(scratch, "names").write_text(" ".join(tables))
        for file in [*Path(scratch).glob("*.npy"), Path(scratch, "names")]:
            file.replace(folder / file.name)
