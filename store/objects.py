"""What a corpus needs of the place that stores it. Keys are relative, with `/` between folders."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import AbstractContextManager
from typing import Protocol, TypeVar

import pyarrow as pa

from bytecite.store.errors import CorpusError

Item = TypeVar("Item")
Result = TypeVar("Result")


class Objects(Hashable, Protocol):
    """A folder or a bucket's prefix. Failures are `OSError`s, and a missing key is `FileNotFoundError`."""

    url: str

    def read(self, key: str) -> bytes: ...

    def open(self, key: str) -> pa.NativeFile:
        """Open for ranged reads. Only the ranges that are read are fetched."""

    def write(self, key: str, data: bytes | pa.Buffer, *, durable: bool = True) -> None:
        """Write a key of the caller's own. If `durable`, it survives a power cut once `flush` follows."""

    def create(self, key: str, data: bytes, scratch: str) -> bool:
        """Write atomically and durably, unless the key exists. `scratch` is a folder of the caller's own.

        False can also mean that this call's own first attempt succeeded and its reply was lost.
        """

    def move(self, source: str, target: str) -> None:
        """Move a key. Nothing happens if `source` is gone, since another writer may have moved it."""

    def delete(self, key: str) -> None:
        """Delete a key, if it exists."""

    def delete_folder(self, folder: str) -> None: ...

    def keys(self, folder: str) -> Iterator[str]:
        """Every key under `folder`, at any depth. The empty folder is the root."""

    def folders(self, folder: str) -> list[str]:
        """The names of the folders directly in `folder`."""

    def flush(self, folder: str) -> None:
        """Make the writes, moves and deletions in `folder` durable."""

    def hold(self, folder: str) -> AbstractContextManager[None]:
        """Mark `folder` as in use until the context ends or the process dies. Many may hold it at once."""

    def is_held(self, folder: str) -> bool:
        """False only when no live process holds `folder`."""

    def turn(self) -> AbstractContextManager[None]:
        """Wait for other writers' commits, so that a slow one is not starved. Safety never rests on it."""

    def each(self, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """Do independent pieces of work, at the same time where each is a round trip."""

    def retention(self) -> str | None:
        """A sentence on how long deleted objects stay recoverable, or None if they do not."""


def open_objects(url: str) -> Objects:
    """Choose the storage by the URL: `gs://bucket/prefix`, or a path."""
    if url.startswith("gs://"):
        from bytecite.store.gcs import Bucket

        return Bucket(url)
    if not url or re.match(r"[a-zA-Z][\w+.-]*://", url):
        raise CorpusError(f"A corpus is a folder's path or gs://BUCKET/PREFIX, and {url!r} is neither.")
    from bytecite.store.disk import Disk

    return Disk(url)
