"""Line ends to LF and text to NFC, with a map.

A kernel lists the distinct suspect clusters of a batch, `unicodedata2` normalizes them all in one call,
and a kernel splices in those that changed.
"""

import itertools
from typing import NamedTuple

import numpy as np
import unicodedata2

from bytecite.boundary.clusters import SCALARS, Clusters, cluster_around, find_clusters
from bytecite.boundary.edits import (
    EDIT_NEW_SIZE,
    EDIT_NEW_START,
    EDIT_SCALARS,
    EDIT_SIZE,
    EDIT_TALLY,
    TALLIES,
    UNCHANGED,
    pair_forms,
)
from bytecite.boundary.unicode_tables import unicode_tables
from bytecite.columns.rows import Rows
from bytecite.columns.texts import Bytes, Int32s, Int64s, Texts, frozen
from bytecite.kernels.compiler import kernel, step
from bytecite.kernels.simd import BLOCK, append_bytes, first_bits, load_word, lowest_bit, shift_down
from bytecite.maps.builder import Builder, Mapped, build, copy, finish_document, replace

_START, _FORM = range(2)  # the fields of a suspect cluster

_KEY_BYTES = 16
_MOST_SLOTS = 1 << 14
_PROBES = 4
_MIX_LOW, _MIX_HIGH = 0x2545F4914F6CDD1D, 0x5851F42D4C957F2D
_LONG_CLUSTER = 128
_SPARE_FRACTION = 16  # NFC lengthens a few letters, such as Bengali's and Hindi's with a dot below


class _Forms(NamedTuple):
    """The distinct suspect clusters, each followed by NUL, which no text holds and nothing composes with."""

    pool: Bytes
    slots: Int64s
    """A hash table. A row is a short cluster's bytes as two words, and its number."""


class Rewritten(NamedTuple):
    mapped: Mapped
    clusters: Int32s
    """`Clusters.tallies` of the new texts."""
    rewrites: Int32s


def rewrite_clusters(texts: Texts, clusters: Clusters) -> Rewritten | None:
    """None if nothing changes."""
    if not clusters.suspect_count:
        return None
    fields, firsts, pool, longest = _list_suspects(
        texts, clusters.edges, clusters.suspects, clusters.suspect_count
    )
    old = pool.tobytes()
    new = _normalize(old.decode(), longest).encode()
    if new == old:
        return None
    new_pool = np.frombuffer(new, np.uint8)
    edits, keeps_edges = pair_forms(frozen(pool), new_pool, *unicode_tables()[:2])
    suspects, counts = Rows.sealed(fields, firsts), clusters.tallies.copy()
    rewrites = np.empty((TALLIES, texts.size), np.int32)
    added = np.empty(texts.size, np.int32)
    mapped = build(
        texts,
        lambda builder: _splice(builder, suspects, edits, new_pool, rewrites, added),
        len(texts.data) + len(texts.data) // _SPARE_FRACTION + len(new),
        2 * firsts.item(-1) + texts.size,
    )
    counts[SCALARS] += added
    return Rewritten(mapped, counts if keeps_edges else find_clusters(mapped.texts).tallies, rewrites)


def _normalize(forms: str, longest: int) -> str:
    forms = forms.replace("\r\n", "\n").replace("\r", "\n")
    if longest > _LONG_CLUSTER:
        forms = "\0".join(
            _in_order(form) if len(form) > _LONG_CLUSTER // 4 else form for form in forms.split("\0")
        )
    return str(unicodedata2.normalize("NFC", forms))


def _in_order(cluster: str) -> str:
    """Decompose a cluster and sort its marks, which the library does in quadratic time."""
    scalars = cluster.translate(
        {ord(scalar): unicodedata2.normalize("NFD", scalar) for scalar in set(cluster)}
    )
    classes = {scalar: unicodedata2.combining(scalar) for scalar in set(scalars)}
    runs = itertools.groupby(scalars, {scalar: bool(rank) for scalar, rank in classes.items()}.__getitem__)
    return "".join("".join(sorted(run, key=classes.__getitem__)) for _, run in runs)


@kernel
def _list_suspects(
    texts: Texts, edges: Int64s, suspects: Int64s, most: int
) -> tuple[Int32s, Int64s, Bytes, int]:
    slot_count = 16
    while slot_count < min(2 * most, _MOST_SLOTS):
        slot_count *= 2
    forms = _Forms(np.empty(len(texts.data) + most, np.uint8), np.zeros((slot_count, 3), np.int64))
    fields, firsts = np.empty((2, most), np.int32), np.empty(len(texts.offsets), np.int64)
    found = document = end = form_count = pooled = longest = firsts[0] = 0
    for word in range(len(suspects)):
        pending = suspects[word] & ~first_bits(max(end - word * BLOCK, 0))
        while pending:
            start, end = cluster_around(edges, word * BLOCK + lowest_bit(pending))
            pending &= ~first_bits(end - word * BLOCK)
            while start >= texts.offsets[document + 1]:
                document += 1
                firsts[document] = found
            form = _form_number(forms.slots, texts.data, start, end - start, form_count)
            if form == form_count:
                append_bytes(forms.pool, pooled, texts.data, start, end - start)
                pooled += end - start + 1
                forms.pool[pooled - 1] = 0
                form_count, longest = form_count + 1, max(longest, end - start)
            fields[_START, found], fields[_FORM, found] = start - texts.offsets[document], form
            found += 1
    for later in range(document + 1, len(firsts)):
        firsts[later] = found
    return fields, firsts, forms.pool[:pooled], longest


@step
def _form_number(slots: Int64s, data: Bytes, start: int, size: int, fresh: int) -> int:
    """The number that this cluster got before, or else `fresh`. Forgetting one only costs time."""
    if size > _KEY_BYTES:
        return fresh
    low = load_word(data, start) & first_bits(8 * size)
    high = load_word(data, start + 8) & first_bits(8 * max(size - 8, 0))
    home = shift_down((low ^ high * _MIX_HIGH) * _MIX_LOW, 48)
    for probe in range(_PROBES):
        slot = np.uint64((home + probe) & (len(slots) - 1))
        if (slots[slot, 0] ^ low) | (slots[slot, 1] ^ high) == 0:
            return int(slots[slot, 2])
        if slots[slot, 0] == 0:
            slots[slot, 0], slots[slot, 1], slots[slot, 2] = low, high, fresh
            break
    return fresh


@kernel
def _splice(
    builder: Builder, suspects: Rows, edits: Int64s, pool: Bytes, rewrites: Int32s, added: Int32s
) -> None:
    """Also count each document's rewrites, and the scalars that they added."""
    offsets = builder.source.offsets
    for document in range(len(added)):
        for tally in range(TALLIES):
            rewrites[tally, document] = 0
        base, scalars = offsets[document], 0
        for suspect in range(np.uint64(suspects.firsts[document]), np.uint64(suspects.firsts[document + 1])):
            form = np.uint64(suspects.fields[_FORM, suspect])
            if edits[form, EDIT_TALLY] != UNCHANGED:
                start = base + suspects.fields[_START, suspect]
                copy(builder, start)
                end = start + edits[form, EDIT_SIZE]
                replace(builder, end, pool, edits[form, EDIT_NEW_START], edits[form, EDIT_NEW_SIZE])
                rewrites[np.uint64(edits[form, EDIT_TALLY]), document] += 1
                scalars += edits[form, EDIT_SCALARS]
        added[document] = scalars
        copy(builder, offsets[document + 1])
        finish_document(builder)
