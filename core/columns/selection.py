"""Picking and emptying the documents of `Texts` and `Rows`."""

from collections.abc import Sequence

import numpy as np

from bytecite.columns.rows import Rows
from bytecite.columns.texts import Bytes, Int64s, Texts, frozen, offsets_of
from bytecite.kernels.compiler import kernel
from bytecite.kernels.simd import append_bytes

NOTHING = -1
"""As a document's number, picks an empty document."""


def take_texts(texts: Texts, documents: Int64s) -> Texts:
    offsets = _picked_offsets(texts.sizes, documents)
    return Texts(frozen(_gather(texts.data, texts.offsets[documents], offsets)), offsets)


def take_rows(rows: Rows, documents: Int64s) -> Rows:
    firsts = _picked_offsets(rows.sizes, documents)
    shifts = np.repeat(rows.firsts[documents] - firsts[:-1], np.diff(firsts))
    return Rows.sealed(rows.fields.take(np.arange(firsts[-1]) + shifts, axis=1), firsts)


def all_but(count: int, emptied: Sequence[int]) -> Int64s:
    """Pick all of `count` documents in order, with those in `emptied` empty."""
    documents = np.arange(count)
    documents[list(emptied)] = NOTHING
    return documents


def _picked_offsets(sizes: Int64s, documents: Int64s) -> Int64s:
    return offsets_of(np.append(sizes, 0)[documents])


@kernel
def _gather(data: Bytes, starts: Int64s, offsets: Int64s) -> Bytes:
    gathered = np.empty(offsets[-1], np.uint8)
    for row in range(len(starts)):
        append_bytes(gathered, offsets[row], data, starts[row], offsets[row + 1] - offsets[row])
    return gathered
