"""One input file, on disk or in a bucket: what identifies its revision, and how to open it."""

import errno
import os
import stat
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple

from bytecite.errors import Code, IngestError
from bytecite.sources.uris import GCS_SCHEME, GZIP, location_of, packing_of

if TYPE_CHECKING:
    from bytecite.store.gcs_client import StoredObject

_GZIP_ENCODED = ":gzip"


class SourceFile(NamedTuple):
    """A file as it was listed. The fingerprint changes whenever its bytes may have."""

    uri: str
    size: int
    fingerprint: str

    @classmethod
    def on_disk(cls, uri: str, status: os.stat_result) -> "SourceFile":
        return cls(uri, status.st_size, f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}")

    @classmethod
    def in_bucket(cls, stored: "StoredObject") -> "SourceFile":
        # Content-Encoding decides what the bytes mean, and can change within a generation.
        suffix = _GZIP_ENCODED if stored.is_gzip_encoded else ""
        return cls(stored.url, stored.size, f"{stored.generation}{suffix}")

    @property
    def compression(self) -> str | None:
        return packing_of(self.uri).compression or (
            GZIP if self.fingerprint.endswith(_GZIP_ENCODED) else None
        )


def describe(uri: str) -> SourceFile:
    """Look up one known file. Raises OSError."""
    if uri.startswith(GCS_SCHEME):
        from bytecite.store.gcs_client import find_object

        return SourceFile.in_bucket(find_object(uri))
    return SourceFile.on_disk(uri, _regular(Path(location_of(uri)).stat()))


def open_file(file: SourceFile) -> IO[bytes]:
    """Open the stored bytes, unbuffered and seekable. Raises OSError, and so does reading."""
    if file.uri.startswith(GCS_SCHEME):
        from bytecite.store.gcs_client import ObjectReader, StoredObject

        generation = int(file.fingerprint.removesuffix(_GZIP_ENCODED))
        return ObjectReader(StoredObject(file.uri, file.size, generation))  # type: ignore[return-value]
    return open(location_of(file.uri), "rb", buffering=0, opener=_open_regular)


def read_as_listed(file: SourceFile) -> bytes | None:
    """The stored bytes of a local file in three system calls, or None unless it still has its listed size."""
    if not file.size or not file.uri.startswith("/"):
        return None
    try:
        descriptor = os.open(file.uri, os.O_RDONLY | os.O_NONBLOCK)
        try:
            data = os.pread(descriptor, file.size + 1, 0)  # which a pipe refuses
        finally:
            os.close(descriptor)
    except OSError:
        return None
    return data if len(data) == file.size else None


def unreadable(error: OSError) -> IngestError:
    reason = (error.strerror or str(error)).rstrip(".")
    return IngestError(Code.UNREADABLE, f"{reason}. The next run tries it again.")


def _open_regular(path: str, flags: int) -> int:
    # A file that has become a named pipe since it was listed would block a plain open for ever.
    descriptor = os.open(path, flags | os.O_NONBLOCK)
    try:
        _regular(os.fstat(descriptor))
    except OSError:
        os.close(descriptor)
        raise
    return descriptor


def _regular(status: os.stat_result) -> os.stat_result:
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, "Not a regular file")
    return status
