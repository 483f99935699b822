"""A corpus's objects as files in a folder."""

import fcntl
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pyarrow as pa

_HOLD, _TURN = "hold", "_meta/turn"
_TURN_PATIENCE_SECONDS = 60
_TURN_POLL_SECONDS = 0.002


class Disk:
    """Implements `Objects`. Holds and turns are `flock`s, which the kernel releases when a process dies."""

    def __init__(self, url: str) -> None:
        self._root = Path(url).expanduser().absolute()
        self.url = str(self._root)

    def read(self, key: str) -> bytes:
        return (self._root / key).read_bytes()

    def open(self, key: str) -> pa.NativeFile:
        return pa.OSFile(os.fsencode(self._root / key))

    def write(self, key: str, data: bytes | pa.Buffer, *, durable: bool = True) -> None:
        with self._with_parent(key).open("wb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())

    def create(self, key: str, data: bytes, scratch: str) -> bool:
        draft = f"{scratch}/{secrets.token_hex(8)}.draft"
        try:
            self.write(draft, data)
            os.link(self._root / draft, self._with_parent(key))
        except FileExistsError:
            return False
        finally:
            self.delete(draft)
        self.flush(key.rpartition("/")[0])
        return True

    def move(self, source: str, target: str) -> None:
        with suppress(FileNotFoundError):
            (self._root / source).replace(self._with_parent(target))

    def delete(self, key: str) -> None:
        (self._root / key).unlink(missing_ok=True)

    def delete_folder(self, folder: str) -> None:
        while (self._root / folder).exists():
            with suppress(FileNotFoundError):  # another writer is clearing it too
                shutil.rmtree(self._root / folder)

    def keys(self, folder: str) -> Iterator[str]:
        for parent, _, names in os.walk(self._root / folder, onerror=_unless_missing):
            prefix = f"{parent}/"[len(self.url) + 1 :]
            yield from (prefix + name for name in names)

    def folders(self, folder: str) -> list[str]:
        return next(os.walk(self._root / folder, onerror=_unless_missing), ("", [], []))[1]

    def flush(self, folder: str) -> None:
        with suppress(FileNotFoundError), _opened(self._root / folder, os.O_RDONLY) as descriptor:
            os.fsync(descriptor)

    @contextmanager
    def hold(self, folder: str) -> Iterator[None]:
        while True:
            with _opened(self._with_parent(f"{folder}/{_HOLD}"), os.O_RDWR | os.O_CREAT) as descriptor:
                fcntl.flock(descriptor, fcntl.LOCK_SH)
                if os.fstat(descriptor).st_nlink:  # or else a sweep took the new folder for a dead one
                    yield
                    return

    def is_held(self, folder: str) -> bool:
        with suppress(FileNotFoundError), _opened(self._root / folder / _HOLD, os.O_RDWR) as descriptor:
            return not _try_lock(descriptor)
        return False

    @contextmanager
    def turn(self) -> Iterator[None]:
        with _opened(self._with_parent(_TURN), os.O_RDWR | os.O_CREAT) as descriptor:
            deadline = time.monotonic() + _TURN_PATIENCE_SECONDS
            while not _try_lock(descriptor) and time.monotonic() < deadline:
                time.sleep(_TURN_POLL_SECONDS)
            yield

    def retention(self) -> str | None:
        return None

    def _with_parent(self, key: str) -> Path:
        path = self._root / key
        if not path.parent.is_dir():
            path.parent.mkdir(parents=True, exist_ok=True)
            for above in Path(key).parents[1:]:
                self.flush(str(above))
        return path


@contextmanager
def _opened(path: Path, flags: int) -> Iterator[int]:
    descriptor = os.open(path, flags, 0o666)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _unless_missing(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError):
        raise error
