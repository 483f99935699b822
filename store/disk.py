"""A corpus's objects as files in a folder."""

# pathlib would take a tenth of a small commit's time.
# ruff: noqa: PTH103, PTH105, PTH108, PTH110, PTH112, PTH118, PTH123

import fcntl
import os
import secrets
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pyarrow as pa

from bytecite.store.objects import Item, Result

_HOLD, _TURN, _GATE = "hold", "_meta/turn", "_meta/gate"
_TURN_PATIENCE_SECONDS = 60
_TURN_POLL_SECONDS = 0.002


class Disk:
    """Implements `Objects`. Holds and turns are `flock`s, which the kernel releases when a process dies."""

    def __init__(self, url: str) -> None:
        self.url = str(Path(url).expanduser().absolute())

    def read(self, key: str) -> bytes:
        with open(self._path(key), "rb", buffering=0) as file:
            return file.read()

    def open(self, key: str) -> pa.NativeFile:
        return pa.OSFile(os.fsencode(self._path(key)))

    def write(self, key: str, data: bytes | pa.Buffer, *, durable: bool = True) -> None:
        try:
            with open(self._with_parent(key), "wb") as file:
                file.write(data)
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
        except OSError as error:  # a full disk does not say which disk it is
            raise OSError(error.errno, error.strerror, self._path(key)) from None

    def create(self, key: str, data: bytes, scratch: str) -> bool:
        draft = f"{scratch}/{secrets.token_hex(8)}.draft"
        try:
            self.write(draft, data)
            os.link(self._path(draft), self._with_parent(key))
        except FileExistsError:
            return False
        finally:
            self.delete(draft)
        self.flush(key.rpartition("/")[0])
        return True

    def move(self, source: str, target: str) -> None:
        with suppress(FileNotFoundError):
            os.replace(self._path(source), self._with_parent(target))

    def delete(self, key: str) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self._path(key))

    def delete_folder(self, folder: str) -> None:
        while os.path.exists(self._path(folder)):
            with suppress(FileNotFoundError):  # another writer is clearing it too
                shutil.rmtree(self._path(folder))

    def keys(self, folder: str) -> Iterator[str]:
        for parent, _, names in os.walk(self._path(folder), onerror=_unless_missing):
            prefix = os.path.join(parent, "")[len(self.url) + 1 :]
            yield from (prefix + name for name in names)

    def folders(self, folder: str) -> list[str]:
        return next(os.walk(self._path(folder), onerror=_unless_missing), ("", [], []))[1]

    def flush(self, folder: str) -> None:
        with suppress(FileNotFoundError), _opened(self._path(folder), os.O_RDONLY) as descriptor:
            os.fsync(descriptor)

    @contextmanager
    def hold(self, folder: str) -> Iterator[None]:
        with ExitStack() as held:
            # A new folder and its lock appear together to whoever passes the gate.
            with _locked(self._with_parent(_GATE), fcntl.LOCK_EX):
                held.enter_context(_locked(self._with_parent(f"{folder}/{_HOLD}"), fcntl.LOCK_SH))
            yield

    def is_held(self, folder: str) -> bool:
        with (
            suppress(FileNotFoundError),
            _locked(self._path(_GATE), fcntl.LOCK_EX),
            _opened(self._path(f"{folder}/{_HOLD}"), os.O_RDWR) as descriptor,
        ):
            return not _try_lock(descriptor)
        return False

    @contextmanager
    def turn(self) -> Iterator[None]:
        with _opened(self._with_parent(_TURN), os.O_RDWR | os.O_CREAT) as descriptor:
            deadline = time.monotonic() + _TURN_PATIENCE_SECONDS
            while not _try_lock(descriptor) and time.monotonic() < deadline:
                time.sleep(_TURN_POLL_SECONDS)
            yield

    def each(self, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        return [*map(work, items)]

    def retention(self) -> str | None:
        return None

    def _path(self, key: str) -> str:
        return f"{self.url}/{key}"

    def _with_parent(self, key: str) -> str:
        path = self._path(key)
        if not os.path.isdir(parent := path.rpartition("/")[0]):
            os.makedirs(parent, exist_ok=True)
            for above in Path(key).parents[1:]:
                self.flush(str(above))
        return path


@contextmanager
def _opened(path: str, flags: int) -> Iterator[int]:
    descriptor = os.open(path, flags, 0o666)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def _locked(path: str, mode: int) -> Iterator[None]:
    with _opened(path, os.O_RDWR | os.O_CREAT) as descriptor:
        fcntl.flock(descriptor, mode)
        yield


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _unless_missing(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError):
        raise error
