"""Marks in a bucket that last as long as the process that made them.

A lease is an empty object that its holder renews, and a locked file of the same name in the holder's
temporary folder. Where that file can be seen, its lock says at once whether the holder lives. Elsewhere
a lease counts until it has gone LEASE_SECONDS without renewal, by the server's clock.
"""

import errno
import fcntl
import tempfile
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from bytecite.store.gcs_client import RETRY, as_os_errors, blob_at, list_blobs

LEASE_SECONDS = 15 * 60
TURN_SECONDS = 30

_RENEWAL_SECONDS = 60
_TURN, _CLOCK = "turn", "clock"
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.05, 1.0


class Leases:
    """The leases under one prefix, which ends with a slash."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._renewed_at: dict[str, float] = {}

    @contextmanager
    def hold(self, subject: str) -> Iterator[Any]:
        """Hold a lease on `subject` until the context ends. Yields its blob."""
        url = f"{self._url}{subject}/{uuid.uuid4().hex}"
        released = threading.Event()
        with _lock_path(url).open("xb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            try:
                self._renewed_at[url] = time.time()
                with as_os_errors(url):
                    blob = blob_at(url)
                    blob.upload_from_string(b"", retry=RETRY)
                if threading.main_thread().is_alive():  # no thread can start while Python exits
                    threading.Thread(target=self._keep, args=(url, released), daemon=True).start()
                yield blob
            finally:
                released.set()
                del self._renewed_at[url]
                with suppress(OSError):  # then the unlocked file stays, and tells the next writer
                    _remove(url)

    def is_held(self, subject: str) -> bool:
        """Also removes the leases of the dead, on any subject."""
        live = [blob for blob in list_blobs(self._url) if not self._end_if_dead(blob)]
        return any(_url_of(blob).rpartition("/")[0] == self._url + subject for blob in live)

    def confirm(self) -> None:
        """Raise if this process was out of touch for so long that another took it for dead."""
        for url, renewed_at in list(self._renewed_at.items()):
            if (
                time.time() - renewed_at > LEASE_SECONDS / 3
                and not self._renew(url)
                and url in self._renewed_at
            ):
                reason = (
                    "This run was out of touch for so long that its staged parts may be gone. Run it again"
                )
                raise OSError(errno.ETIMEDOUT, reason, url)

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Queue behind earlier writers, but behind none that joined over TURN_SECONDS ago."""
        with self.hold(_TURN) as own:
            began, pause = time.monotonic(), _FIRST_PAUSE_SECONDS
            while any(
                (other.time_created, other.name) < (own.time_created, own.name)
                and _seconds(other.time_created, own.time_created) + time.monotonic() - began < TURN_SECONDS
                and not self._end_if_dead(other)
                for other in list_blobs(f"{self._url}{_TURN}/")
            ):
                time.sleep(pause)
                pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
            yield

    def _keep(self, url: str, released: threading.Event) -> None:
        while not released.wait(_RENEWAL_SECONDS):
            with suppress(OSError):  # `confirm` finds out before anything rests on the lease
                self._renew(url)

    def _renew(self, url: str) -> bool:
        """A patch, unlike an upload, cannot bring back a lease that another process has ended."""
        now = time.time()
        with suppress(FileNotFoundError), as_os_errors(url):
            blob = blob_at(url)
            blob.metadata = {"renewed": str(now)}
            blob.patch(retry=RETRY)
            if url in self._renewed_at:
                self._renewed_at[url] = now
            return True
        return False

    def _end_if_dead(self, blob: Any) -> bool:
        is_alive = _is_locked(_lock_path(_url_of(blob)))
        if is_alive is None:
            is_alive = not self._has_expired(blob)
        try:
            if not is_alive:
                _remove(_url_of(blob), blob.metageneration)
        except FileExistsError:  # renewed since it was listed
            return False
        return not is_alive

    def _has_expired(self, blob: Any) -> bool:
        """This machine's clock only says when to ask the server's."""
        if time.time() - blob.updated.timestamp() < LEASE_SECONDS:
            return False
        with self.hold(_CLOCK) as now:
            return _seconds(blob.updated, now.time_created) >= LEASE_SECONDS


def _remove(url: str, metageneration: int | None = None) -> None:
    with suppress(FileNotFoundError), as_os_errors(url):
        blob_at(url).delete(if_metageneration_match=metageneration, retry=RETRY)
    with suppress(OSError):  # another user's, or removed already
        _lock_path(url).unlink()


def _is_locked(path: Path) -> bool | None:
    """None if there is no such file to ask."""
    try:
        with path.open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except OSError:
        return None
    return False


def _lock_path(url: str) -> Path:
    return Path(tempfile.gettempdir(), f"bytecite-lease-{url.rpartition('/')[2]}")


def _url_of(blob: Any) -> str:
    return f"gs://{blob.bucket.name}/{blob.name}"


def _seconds(earlier: Any, later: Any) -> float:
    return float((later - earlier).total_seconds())
