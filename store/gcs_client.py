"""Google Cloud Storage by URL, for corpora and inputs alike, with every failure as an OSError."""

import errno
import functools
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any, NamedTuple

import requests
import urllib3
from google.api_core.exceptions import GoogleAPIError, RetryError
from google.auth.exceptions import DefaultCredentialsError, GoogleAuthError
from google.cloud import storage
from google.cloud.storage.exceptions import DataCorruption, InvalidResponse
from google.cloud.storage.retry import DEFAULT_RETRY

RETRY = DEFAULT_RETRY.with_delay(initial=0.1, maximum=16)
"""The library's policy, which gives up after two minutes, with shorter waits. Every call is idempotent."""

_SCHEME = "gs://"
_LEAST_FETCH_BYTES = 64 << 10
_LISTED_FIELDS = "items(name,size,generation,contentEncoding),nextPageToken"
_FAILURES = (
    GoogleAPIError,
    GoogleAuthError,
    DataCorruption,
    InvalidResponse,
    requests.RequestException,
    urllib3.exceptions.HTTPError,
)
_STATUSES: dict[int | None, tuple[int, str]] = {
    HTTPStatus.NOT_FOUND: (errno.ENOENT, "No such object or bucket"),
    HTTPStatus.PRECONDITION_FAILED: (errno.EEXIST, "Another writer got there first"),
    HTTPStatus.UNAUTHORIZED: (errno.EACCES, "Cloud Storage did not accept the credentials"),
    HTTPStatus.FORBIDDEN: (errno.EACCES, "Cloud Storage refused"),
}


class StoredObject(NamedTuple):
    """An object's stored size, and the generation to read, or None for whichever is live."""

    url: str
    size: int
    generation: int | None
    is_gzip_encoded: bool = False


class ObjectReader(io.RawIOBase):
    """The stored bytes of an object. Small reads that lie together, as Parquet's do, share one request."""

    def __init__(self, stored: StoredObject) -> None:
        self._stored = stored
        self._position = 0
        self._fetched_at, self._fetched = 0, b""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._stored.size)[whence]
        return self._position

    def read(self, size: int = -1) -> bytes:
        start = self._position
        end = self._stored.size if size < 0 else min(start + size, self._stored.size)
        if start >= end:
            return b""
        if not self._fetched_at <= start < end <= self._fetched_at + len(self._fetched):
            self._fetch(start, min(max(end, start + _LEAST_FETCH_BYTES), self._stored.size))
        self._position = end
        data = self._fetched[start - self._fetched_at : end - self._fetched_at]
        if len(self._fetched) > _LEAST_FETCH_BYTES:  # it was all asked for, and a reader can stay open long
            self._fetched = b""
        return data

    def _fetch(self, start: int, end: int) -> None:
        url, size, generation, _ = self._stored
        # The library compares checksums only for a download that has no range.
        bounds = {} if end - start == size else {"start": start, "end": end - 1}
        data = download(url, generation, **bounds)
        if len(data) != end - start:
            raise OSError(errno.ESTALE, "The object changed while it was being read", url)
        self._fetched_at, self._fetched = start, data


@contextmanager
def as_os_errors(url: str) -> Iterator[None]:
    try:
        yield
    except DefaultCredentialsError:
        advice = "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS"
        raise PermissionError(errno.EACCES, f"No Google credentials were found. {advice}", url) from None
    except _FAILURES as error:
        cause = error.cause if isinstance(error, RetryError) else error
        number, reason = _STATUSES.get(getattr(cause, "code", None), (errno.EIO, "Cloud Storage failed"))
        detail = "" if number in (errno.ENOENT, errno.EEXIST) else f" ({' '.join(str(cause).split())})"
        raise OSError(number, reason + detail, url) from None


def locate(url: str) -> tuple[storage.Bucket, str]:
    """The bucket and the object name or prefix of a gs:// URL. Makes no request."""
    name, _, rest = url.removeprefix(_SCHEME).partition("/")
    if not (name[:1].isalnum() and name[-1:].isalnum()):
        raise FileNotFoundError(errno.ENOENT, "Not a bucket's name. Write gs://BUCKET/PREFIX", url)
    return _client(os.getpid(), os.environ.get("STORAGE_EMULATOR_HOST")).bucket(name), rest


def blob_at(url: str, generation: int | None = None) -> storage.Blob:
    bucket, name = locate(url)
    return bucket.blob(name, generation=generation)


def download(url: str, generation: int | None = None, **bounds: int) -> bytes:
    """Fetch the bytes as they are stored, which for `Content-Encoding: gzip` takes a raw download."""
    with as_os_errors(url):
        blob = blob_at(url, generation)
        return bytes(
            blob.download_as_bytes(raw_download=True, retry=RETRY, single_shot_download=True, **bounds)
        )


def find_object(url: str) -> StoredObject:
    with as_os_errors(url):
        blob = blob_at(url)
        if not blob.name or blob.name.endswith("/"):
            raise FileNotFoundError(errno.ENOENT, "This is a folder and not an object", url)
        blob.reload(retry=RETRY)
    return _stored(blob)


def list_objects(prefix_url: str) -> Iterator[StoredObject]:
    """Every object whose URL starts so, a page at a time."""
    return map(_stored, list_blobs(prefix_url, fields=_LISTED_FIELDS))


def list_blobs(prefix_url: str, **query: str) -> Iterator[storage.Blob]:
    with as_os_errors(prefix_url):
        bucket, prefix = locate(prefix_url)
        yield from bucket.list_blobs(prefix=prefix, retry=RETRY, **query)


def _stored(blob: Any) -> StoredObject:
    url = f"{_SCHEME}{blob.bucket.name}/{blob.name}"
    return StoredObject(url, blob.size, blob.generation, blob.content_encoding == "gzip")


@functools.cache
def _client(_process: int, _emulator: str | None) -> storage.Client:
    """One for each process and server, since a client keeps its connections and its endpoint."""
    return storage.Client(project=None)
