"""The commit protocol, and clearing up after writers that died."""

import os
import secrets
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, nullcontext
from typing import Any, Self, TypeVar

from bytecite.schemas.tables import TABLES
from bytecite.store.compaction import merge_small_parts
from bytecite.store.edit import Edit
from bytecite.store.erasure import finish_erasing
from bytecite.store.errors import CorpusError, Missing
from bytecite.store.index import Index
from bytecite.store.manifest import (
    KEPT_MANIFESTS,
    PART_NAME,
    STAGING,
    WRITER_ID,
    Manifest,
    Part,
    folder_of,
    latest_manifest,
    manifest_key,
    manifest_numbers,
)
from bytecite.store.objects import open_objects
from bytecite.store.snapshot import Snapshot, Snapshots

Result = TypeVar("Result")

_open_writers: dict[str, "Writer"] = {}


class Writer:
    """A hold on a staging folder, through which to commit. Entering it makes the corpus if need be.

    Any number of writers may be at work, in any processes. Threads may share one.
    """

    def __init__(self, url: str | os.PathLike[str]) -> None:
        self.objects = open_objects(os.fspath(url))
        self.id = secrets.token_hex(8)
        self.staging = f"{STAGING}/{self.id}"
        self.snapshots = Snapshots(self.objects)
        self._lock = threading.RLock()
        self._settled: Manifest | None = None
        self._merger = ThreadPoolExecutor(1)
        self._merge: Future[object] | None = None

    @staticmethod
    def open_at(url: str) -> "Writer | None":
        """The writer that this process has open on a corpus, if any."""
        return _open_writers.get(open_objects(url).url)

    def __enter__(self) -> Self:
        if latest_manifest(self.objects) is None:
            self._check_is_vacant()
        with ExitStack() as stack:
            stack.enter_context(self.objects.hold(self.staging))
            stack.callback(self._release)
            self._create()
            self.sweep()
            finish_erasing(self)
            stack.callback(self._merger.shutdown)
            self._exit = stack.pop_all()
        earlier = _open_writers.get(self.objects.url)
        if earlier is None or not earlier.is_holding():
            _open_writers[self.objects.url] = self
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if _open_writers.get(self.objects.url) is self:
            del _open_writers[self.objects.url]
        with self._exit:
            if self._merge and not failure:
                self._merge.result()

    def is_holding(self) -> bool:
        """False once the corpus has been deleted under this writer."""
        return self.objects.is_held(self.staging)

    def commit(self, change: Callable[[Edit], Result]) -> tuple[Result, int]:
        """Apply `change` to the newest commit, again after each lost race. Return its result and number."""
        with self._lock, self.objects.turn():
            while True:
                base = self.snapshots.latest()
                self._settle(base.manifest)
                edit = Edit(base, self.id)
                try:
                    result = change(edit)
                    manifest = edit.finish(secrets.token_hex(8))
                except Missing:
                    if self.snapshots.latest().manifest.number == base.manifest.number:
                        raise
                    self.discard(edit.written)
                    continue
                has_landed = manifest is None or self._publish(manifest)
                self.discard(edit.written)
                if has_landed:
                    return result, (manifest or base.manifest).number

    def remember(self, flags: dict[str, Any]) -> None:
        """Record a run's settings, which `reprocess` starts from."""
        if self.snapshots.latest().manifest.flags != flags:
            self.commit(lambda edit: setattr(edit.manifest, "flags", flags))

    def merge_soon(self) -> None:
        """Merge small parts on another thread, unless that is under way. Raises if the last merge failed."""
        if self._merge is None or self._merge.done():
            if self._merge:
                self._merge.result()
            self._merge = self._merger.submit(merge_small_parts, self)

    def discard(self, parts: Iterable[Part]) -> None:
        """Delete staged parts after a commit. Those that it took have left staging by then."""
        taken = set(self._settled.added if self._settled else ())
        self.objects.each(self.objects.delete, [part.staged_path for part in parts if part not in taken])

    def sweep(self, is_leaving: bool = False) -> list[str]:
        """Finish due moves and removals, and clear dead writers' folders. Return the live ones."""
        objects = self.objects
        folders = {f"{STAGING}/{name}" for name in objects.folders(STAGING) if WRITER_ID.fullmatch(name)}
        live = {folder for folder in folders - {self.staging} if objects.is_held(folder)}
        dead = folders - live - (set() if is_leaving else {self.staging})
        # A worker that has ended may have handed its parts to a commit that is under way.
        with objects.turn() if any(map(self.staged_in, dead)) else nullcontext():
            self._match_tables()
            if dead:
                for table in TABLES:
                    objects.flush(folder_of(table))
            for folder in dead:
                objects.delete_folder(folder)
        return sorted(live)

    def staged_in(self, folder: str) -> list[str]:
        return [key for key in self.objects.keys(folder) if key.endswith(".staged")]

    def _match_tables(self) -> None:
        objects = self.objects
        # Whatever is listed before the manifest is read has had its chance to be in it.
        listed = objects.each(lambda table: [*objects.keys(folder_of(table))], TABLES)
        stored = {key for keys in listed for key in keys if PART_NAME.fullmatch(key.rpartition("/")[2])}
        manifest = self.snapshots.latest().manifest
        live = {part.path: part for part in manifest.parts()}
        objects.each(lambda key: objects.move(live[key].staged_path, key), live.keys() - stored)
        objects.each(objects.delete, stored - live.keys())
        self._settled = manifest

    def _check_is_vacant(self) -> None:
        keys = [key for table in TABLES for key in self.objects.keys(folder_of(table))]
        names = [key.rpartition("/")[2] for key in keys if key.endswith(".parquet")]
        if not names or latest_manifest(self.objects):  # another writer may have made it meanwhile
            return
        if any(map(PART_NAME.fullmatch, names)):
            raise CorpusError(f"{self.objects.url} has parts and no manifest. Restore _meta from a copy.")
        raise CorpusError(f"{self.objects.url} holds tables that are not a corpus. Choose another folder.")

    def _create(self) -> None:
        if latest_manifest(self.objects) is None:
            edit = Edit(Snapshot(self.objects, Manifest(-1), Index(self.objects)), self.id)
            manifest = edit.finish(secrets.token_hex(8))
            assert manifest
            self._publish(manifest)

    def _publish(self, manifest: Manifest) -> bool:
        for folder in {part.staged_path.rpartition("/")[0] for part in manifest.added}:
            self.objects.flush(folder)
        is_created = self.objects.create(manifest_key(manifest.number), manifest.encode(), self.staging)
        numbers = manifest_numbers(self.objects)
        # A reply can be lost, and a number is free again once its manifest has been pruned.
        if not is_created or numbers[-1] >= manifest.number + KEPT_MANIFESTS:
            if self.snapshots.latest().manifest.receipts.get(self.id) != manifest.receipts[self.id]:
                return False
        elif numbers[-1] == manifest.number:
            self.snapshots.learn(manifest)
        self._settle(manifest)
        for number in numbers:
            if number <= manifest.number - KEPT_MANIFESTS:
                self.objects.delete(manifest_key(number))
        return True

    def _settle(self, manifest: Manifest) -> None:
        """Make the folders match a manifest. A commit does this for the one before it, then for itself."""
        if manifest is not self._settled:
            self.objects.each(lambda part: self.objects.move(part.staged_path, part.path), manifest.added)
            self.objects.each(self.objects.delete, [part.path for part in manifest.removed])
            self._settled = manifest

    def _release(self) -> None:
        """Leave the tables exact and the staging folder gone. What fails here, the next writer does."""
        if latest_manifest(self.objects):
            self.sweep(is_leaving=True)
        else:
            self.objects.delete_folder(self.staging)


def snapshots_at(url: str) -> Snapshots:
    """A reader of a corpus. It shares its cached index with the writer that this process has open, if any."""
    writer = Writer.open_at(url)
    return writer.snapshots if writer else Snapshots(open_objects(url))
