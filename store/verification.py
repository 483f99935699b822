"""Checking every stored byte against what was committed."""

import hashlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from isal import isal_zlib

from bytecite.batch_columns import segments_from_arrow
from bytecite.columns.arrow import numbers_from_arrow, texts_from_arrow
from bytecite.columns.texts import Int32s
from bytecite.identity import id_of
from bytecite.maps.offset_map import EXACT, OffsetMap
from bytecite.schemas.tables import KEY, PUBLIC_TABLES
from bytecite.store.errors import Damaged, Missing
from bytecite.store.manifest import Group, Part, latest_manifest
from bytecite.store.objects import Objects
from bytecite.store.part_reader import at_either_path
from bytecite.store.snapshot import Snapshot, among, joined

_READ_BYTES = 8 << 20


class Fault(NamedTuple):
    path: str
    problem: str


class Verdict(NamedTuple):
    parts: int
    documents: int
    faults: list[Fault]


def verify(snapshot: Snapshot) -> Verdict:
    """Check each part's checksum, each document's digests and map, and that each place has its document."""
    manifest = snapshot.manifest
    faults = [
        Fault(f"definition {id}", "is not what its id says")
        for id, text in manifest.definitions.items()
        if id_of(text) != id
    ]
    faults += _strays(snapshot.objects)
    # The small parts come first, since those are the ones that a writer may replace meanwhile.
    for group in sorted(manifest.groups.values(), key=lambda group: group.raw_size):
        try:
            found = [fault for part in group.parts.values() if (fault := _check_bytes(snapshot, part))]
            faults += found or _check_rows(snapshot, group)
        except Damaged as damage:
            _raise_if_replaced(snapshot, damage)
            faults.append(Fault(damage.path, damage.problem))
    first_of_each = {fault.path: fault for fault in reversed(faults)}
    documents = sum(part.rows for part in manifest.parts("documents"))
    return Verdict(len(manifest.parts()), documents, sorted(first_of_each.values()))


def _raise_if_replaced(snapshot: Snapshot, damage: Damaged) -> None:
    if isinstance(damage, Missing):
        latest = latest_manifest(snapshot.objects)
        if latest and all(part.path != damage.path for part in latest.parts()):
            raise damage


def _strays(objects: Objects) -> list[Fault]:
    def listed() -> set[str]:
        return {key for table in PUBLIC_TABLES for key in objects.keys(table) if key.endswith(".parquet")}

    # A part that is there both before a manifest is read and after is in it, or was removed by it.
    before, manifest = listed(), latest_manifest(objects)
    unknown = before - {part.path for part in (manifest.parts() + manifest.removed if manifest else ())}
    problem = "is in no commit, and a plain glob would read it"
    return [Fault(key, problem) for key in (unknown & listed() if unknown else ())]


def _check_bytes(snapshot: Snapshot, part: Part) -> Fault | None:
    checksum = size = 0
    try:
        with at_either_path(part, snapshot.objects.open) as file:
            while chunk := file.read(_READ_BYTES):
                checksum, size = isal_zlib.crc32(chunk, checksum), size + len(chunk)
    except Missing as missing:
        _raise_if_replaced(snapshot, missing)
        return Fault(missing.path, missing.problem)
    is_intact = (checksum, size) == (part.crc32, part.size)
    return None if is_intact else Fault(part.path, "is not the file that was committed")


def _check_rows(snapshot: Snapshot, group: Group) -> Iterator[Fault]:
    part = group.parts[group.kind]
    if group.kind == "documents" and group.rows:
        yield from _check_documents(snapshot, group)
    if group.kind in ("documents", "sources"):
        for keys in snapshot.open(part).scan(list(KEY)):
            found = snapshot.by_digest("documents", keys["source_sha256"].unique(), list(KEY))
            if lost := among(joined(keys), joined(found)).false_count:
                yield Fault(part.path, f"names {lost} documents that the index cannot find")
            if len(joined(found).unique()) < len(found):
                yield Fault(part.path, "names a document that is stored twice")


def _check_documents(snapshot: Snapshot, group: Group) -> Iterator[Fault]:
    maps, first = snapshot.open(group.parts["maps"]), 0
    for documents in snapshot.open(group.parts["documents"]).scan():
        mapped = maps.take(np.arange(first, first + len(documents)))
        first += len(documents)
        texts, residues = texts_from_arrow(documents["text"]), texts_from_arrow(mapped["residue"])
        segments, sizes = (
            segments_from_arrow(mapped["segments"]),
            numbers_from_arrow(documents["original_bytes"]),
        )
        digests = zip(
            documents["source_sha256"].to_pylist(), documents["normalized_sha256"].to_pylist(), strict=True
        )
        for row, (source_sha256, normalized_sha256) in enumerate(digests):
            text, fields = texts.document(row), segments.document(row)
            if hashlib.sha256(text).hexdigest() != normalized_sha256:
                yield Fault(
                    group.parts["documents"].path, f"holds a text of {source_sha256} that has another digest"
                )
            elif not obeys_map_laws(fields, text, sizes[row]):
                yield Fault(maps.part.path, f"holds a map of {source_sha256} that breaks the map laws")
            elif (
                hashlib.sha256(OffsetMap(fields).rebuild(text, residues.document(row))).hexdigest()
                != source_sha256
            ):
                yield Fault(maps.part.path, f"does not rebuild the source {source_sha256}")


def obeys_map_laws(fields: Int32s, text: bytes, source_bytes: int) -> bool:
    """Segments are nonempty, tile the text at character edges, and keep their order within the source."""
    if fields.shape[1] == 1:
        start, end, source_start, source_end, width = fields[:, 0].tolist()
        is_whole = start == 0 and end == len(text) > 0 and 0 <= source_start < source_end <= source_bytes
        return bool(is_whole and (width != EXACT or end == source_end - source_start))
    starts, ends, source_starts, source_ends, widths = fields
    return bool(
        len(starts)
        and (starts[0], ends[-1]) == (0, len(text))
        and (starts[1:] == ends[:-1]).all()
        and ((starts < ends) & (source_starts < source_ends)).all()
        and (np.frombuffer(text, np.uint8)[starts] & 0xC0 != 0x80).all()
        and (np.diff(fields[2:4]) >= 0).all()
        and source_starts[0] >= 0
        and source_ends[-1] <= source_bytes
        and ((widths != EXACT) | (ends - starts == source_ends - source_starts)).all()
    )
