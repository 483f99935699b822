"""A corpus under a prefix in a Google Cloud Storage bucket."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from typing import Any

import pyarrow as pa

from bytecite.store.gcs_client import (
    RETRY,
    ObjectReader,
    as_os_errors,
    blob_at,
    download,
    find_object,
    list_objects,
    locate,
)
from bytecite.store.gcs_leases import Leases
from bytecite.store.objects import Item, Result

_LEASES = "_leases"
_PARALLEL_REQUESTS = 8
_CONTENT_TYPE = "application/octet-stream"


class Bucket:
    """The `Objects` of `gs://bucket/prefix`. An upload is atomic, and durable once it is acknowledged."""

    def __init__(self, url: str) -> None:
        self.url = url.rstrip("/")
        self._leases = Leases(self._folder_url(_LEASES))

    def __reduce__(self) -> tuple[Any, ...]:
        return Bucket, (self.url,)

    def read(self, key: str) -> bytes:
        return download(self._url(key))

    def open(self, key: str) -> pa.NativeFile:
        # Two writers may both finish one move, which gives the same bytes a new generation.
        return pa.PythonFile(ObjectReader(find_object(self._url(key))._replace(generation=None)), "r")

    def write(self, key: str, data: bytes | pa.Buffer, *, durable: bool = True) -> None:
        self._upload(key, bytes(data), None)

    def create(self, key: str, data: bytes, scratch: str) -> bool:
        self._leases.confirm()
        try:
            self._upload(key, data, 0)
        except FileExistsError:
            return False
        return True

    def move(self, source: str, target: str) -> None:
        with suppress(FileNotFoundError), as_os_errors(self._url(source)):
            original, copy = blob_at(self._url(source)), blob_at(self._url(target))
            token = copy.rewrite(original, retry=RETRY)[0]
            while token:
                token = copy.rewrite(original, token, retry=RETRY)[0]
            original.delete(retry=RETRY)

    def delete(self, key: str) -> None:
        with suppress(FileNotFoundError), as_os_errors(self._url(key)):
            blob_at(self._url(key)).delete(retry=RETRY)

    def delete_folder(self, folder: str) -> None:
        self.each(self.delete, self.keys(folder))

    def keys(self, folder: str) -> Iterator[str]:
        for stored in list_objects(self._folder_url(folder)):
            key = stored.url.removeprefix(self._folder_url(""))
            # The console makes an empty folder as an object whose name ends with a slash.
            if not stored.url.endswith("/") and not key.startswith(_LEASES + "/"):
                yield key

    def folders(self, folder: str) -> list[str]:
        with as_os_errors(self._folder_url(folder)):
            bucket, prefix = locate(self._folder_url(folder))
            pages = bucket.list_blobs(prefix=prefix, delimiter="/", retry=RETRY).pages
            names = {name[len(prefix) : -1] for page in pages for name in page.prefixes}
        return sorted(names if folder else names - {_LEASES})

    def flush(self, folder: str) -> None:
        """Nothing waits to be made durable."""

    @contextmanager
    def hold(self, folder: str) -> Iterator[None]:
        with self._leases.hold(f"folders/{folder}"):
            yield

    def is_held(self, folder: str) -> bool:
        return self._leases.is_held(f"folders/{folder}")

    def turn(self) -> AbstractContextManager[None]:
        return self._leases.turn()

    def each(self, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        if not threading.main_thread().is_alive():  # no thread can start while Python exits
            return [*map(work, items)]
        with ThreadPoolExecutor(_PARALLEL_REQUESTS) as threads:
            return [*threads.map(work, items)]

    def retention(self) -> str | None:
        try:
            with as_os_errors(self.url):
                bucket = locate(self.url)[0]
                bucket.reload(retry=RETRY)
        except PermissionError:
            return (
                "The bucket's settings could not be read without the permission storage.buckets.get. "
                "If it has soft delete, as new buckets do, or versioning, deleted objects can be restored."
            )
        return _retention(bucket.versioning_enabled, bucket.soft_delete_policy.retention_duration_seconds)

    def _upload(self, key: str, data: bytes, generation: int | None) -> None:
        with as_os_errors(self._url(key)):
            blob = blob_at(self._url(key))
            blob.upload_from_string(data, _CONTENT_TYPE, if_generation_match=generation, retry=RETRY)

    def _url(self, key: str) -> str:
        return f"{self.url}/{key}"

    def _folder_url(self, folder: str) -> str:
        return self._url(folder).rstrip("/") + "/"


def _retention(has_versioning: bool, soft_delete_seconds: int | None) -> str | None:
    kept_for = timedelta(seconds=soft_delete_seconds or 0)
    if has_versioning:
        after = f", and its soft delete for {kept_for.days} days after that" if kept_for else ""
        return f"The bucket's versioning keeps deleted objects until you delete noncurrent versions{after}."
    if kept_for:
        until = datetime.now(UTC) + kept_for
        return f"The bucket's soft delete keeps deleted objects until {until:%Y-%m-%d %H:%M} UTC."
    return None
