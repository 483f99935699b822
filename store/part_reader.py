"""Reading a part, wherever it is on its way from staging, and never less of it than was committed."""

import functools
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from bytecite.columns.arrow import numbers_to_arrow
from bytecite.columns.texts import Int64s, offsets_of
from bytecite.store.errors import Damaged, Missing
from bytecite.store.manifest import Part
from bytecite.store.objects import Objects

Names = Sequence[str] | None
Found = TypeVar("Found")

WHOLE_BYTES = 256 << 10
"""A part up to this size is fetched and checked whole. In a larger one, the footer and each page are."""

_SCAN_BYTES = 8 << 20
_TAIL_BYTES = 64 << 10


class PartReader:
    """An open part. On disk it stays readable even if a later commit removes it."""

    def __init__(self, objects: Objects, part: Part) -> None:
        self.part = part
        self._objects = objects
        self._open()

    @functools.cached_property
    def edges(self) -> Int64s:
        """The first row of each row group, then the number of rows."""
        metadata = self.file.metadata
        return offsets_of([metadata.row_group(number).num_rows for number in range(metadata.num_row_groups)])

    def read(self, columns: Names = None) -> pa.Table:
        return self.row_groups(range(self.file.num_row_groups), columns)

    def scan(self, columns: Names = None) -> Iterator[pa.Table]:
        """All rows, a few row groups at a time."""
        count = self.file.num_row_groups
        stride = max(count * _SCAN_BYTES // max(self.part.raw_size, 1), 1)
        for first in range(0, count, stride):
            yield self.row_groups(range(first, min(first + stride, count)), columns)

    def take(self, rows: Int64s, columns: Names = None) -> pa.Table:
        """Some rows, whose numbers are sorted and distinct. Each row group is read once."""
        homes = self.edges.searchsorted(rows, "right") - 1
        numbers, firsts = np.unique(homes, return_index=True)
        found = [self.row_groups([], columns)] if not len(rows) else []
        for number, inside in zip(numbers.tolist(), np.split(rows, firsts[1:]), strict=False):
            whole = self.row_groups([number], columns)
            is_all = len(inside) == len(whole)
            found.append(whole if is_all else whole.take(numbers_to_arrow(inside - self.edges[number])))
        return pa.concat_tables(found)

    def row_groups(self, numbers: Sequence[int], columns: Names = None) -> pa.Table:
        try:
            rows = self._decode(numbers, columns)
        except FileNotFoundError:  # in a bucket, it has moved since it was opened
            self._open()
            rows = self._decode(numbers, columns)
        if len(rows) != sum(self.edges[number + 1] - self.edges[number] for number in numbers):
            raise Damaged(self.part.path, "has lost rows")
        return rows

    def _decode(self, numbers: Sequence[int], columns: Names) -> pa.Table:
        try:
            return self.file.read_row_groups(list(numbers), columns, use_threads=False)
        except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
            _raise_unless_damage(error)
        # Out here, it is chained to nothing that holds bytes.
        raise Damaged(self.part.path, "cannot be decoded")

    def _open(self) -> None:
        try:
            source = open_part(self._objects, self.part)
            self.file = pq.ParquetFile(source, page_checksum_verification=True, pre_buffer=False)
        except FileNotFoundError:  # in a bucket, it has moved since it was found
            self._open()


def open_part(objects: Objects, part: Part) -> pa.NativeFile:
    """Open a part whose size and footer are those that were committed."""
    if part.size <= WHOLE_BYTES:
        data = at_either_path(part, objects.read)
        file = pa.BufferReader(data)
        is_intact = len(data) == part.size and zlib.crc32(data) == part.crc32
    else:
        file, checksum = at_either_path(part, lambda key: (found := objects.open(key), footer_crc32(found)))
        is_intact = file.size() == part.size and checksum == part.footer_crc32
    if not is_intact:
        raise Damaged(part.path, "is not the file that was committed")
    return file


def at_either_path(part: Part, fetch: Callable[[str], Found]) -> Found:
    # It moves once, out of staging, and may do so between two looks.
    for key in (part.path, part.staged_path, part.path):
        with suppress(FileNotFoundError):
            return fetch(key)
    raise Missing(part.path, "is missing")


def footer_crc32(file: pa.NativeFile) -> int:
    """Parquet has no checksum of its footer, whose length stands before the last four bytes."""

    def last(count: int) -> bytes:
        file.seek(max(file.size() - count, 0))
        return bytes(file.read())

    tail = last(_TAIL_BYTES)
    length = int.from_bytes(tail[-8:-4], "little") + 8
    return zlib.crc32(tail[-length:] if length <= len(tail) else last(length))


def _raise_unless_damage(error: Exception) -> None:
    """Arrow reports bad pages as a bare OSError. A failure of the storage has its own number or type."""
    is_storage = isinstance(error, OSError) and (error.errno or type(error) is not OSError)
    if is_storage or isinstance(error, MemoryError):
        raise error
