"""Into batches, from what a corpus holds: sources rebuilt from their documents, and quarantined messages."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import apache_beam as beam
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from apache_beam.pvalue import PBegin, PCollection

from bytecite.batch_columns import segments_from_arrow
from bytecite.columns.arrow import (
    labels_from_arrow,
    labels_to_arrow,
    numbers_from_arrow,
    one_array,
    repeated,
    strings,
    texts_from_arrow,
    texts_to_arrow,
)
from bytecite.columns.texts import Texts
from bytecite.maps.offset_map import OffsetMap
from bytecite.schemas.sources import BATCH_BYTES, source_batch
from bytecite.sources.buses.messages import message_batch
from bytecite.sources.options import ReadOptions
from bytecite.sources.uris import packing_of
from bytecite.store.corpus import rows_for
from bytecite.store.manifest import Part
from bytecite.store.part_reader import PartReader
from bytecite.store.snapshot import Snapshot, Snapshots, among
from bytecite.store.writer import snapshots_at
from bytecite.transforms.read_sources import create
from bytecite.transforms.stage import Batch


class ReadStored(beam.PTransform):
    """Takes staged copies of rows of `sources` or `quarantine`, and gives SOURCES batches."""

    def __init__(self, url: str, parts: list[Part], options: ReadOptions) -> None:
        super().__init__()
        self._url, self._parts, self._options = url, parts, options

    def expand(self, begin: PBegin) -> PCollection[Batch]:
        return create(begin, self._parts) | beam.FlatMap(_read, self._url, self._options)


def _read(part: Part, url: str, options: ReadOptions) -> Iterator[Batch]:
    snapshots = snapshots_at(url)
    for rows in PartReader(snapshots.objects, part).scan():
        if part.table == "quarantine":
            yield from _messages(rows, options)
        else:
            yield from _sources(snapshots, rows)


def _sources(snapshots: Snapshots, places: pa.Table) -> Iterator[Batch]:
    sizes = snapshots.read(
        lambda now: rows_for(now, "documents", places, ["original_bytes"], missing_ok=True)
    )
    batch_numbers = np.cumsum(numbers_from_arrow(sizes["original_bytes"].fill_null(0))) // BATCH_BYTES
    edges = np.unique(batch_numbers, return_index=True)[1].tolist()
    for first, stop in pairwise([*edges, len(places)]):
        yield snapshots.read(partial(_rebuilt, places=places.slice(first, stop - first)))


def _messages(rows: pa.Table, options: ReadOptions) -> Iterator[Batch]:
    is_plain = pc.equal(rows["offsets_in"], "message")
    for alike, json_fields in ((rows.filter(is_plain), None), (rows.filter(pc.invert(is_plain)), options)):
        if len(alike):
            yield message_batch(alike["uri"].to_pylist(), alike["payload"].to_pylist(), json_fields)


def _rebuilt(snapshot: Snapshot, places: pa.Table) -> Batch:
    texts = rows_for(snapshot, "documents", places, ["text"], missing_ok=True)["text"]
    places = places.filter(texts.is_valid())  # the rest were just erased
    texts = texts_from_arrow(texts.drop_null())
    maps = rows_for(snapshot, "maps", places, ["segments", "residue"])
    segments, residues = segments_from_arrow(maps["segments"]), texts_from_arrow(maps["residue"])
    sources = Texts.of(
        [
            OffsetMap(segments.document(row)).rebuild(texts.document(row), residue)
            if residue
            else texts.document(row)
            for row, residue in enumerate(map(residues.document, range(len(places))))
        ]
    )
    columns = {name: one_array(places[name]) for name in ("uri", "record", "line", "offsets_in")}
    uris, picks = labels_from_arrow(places["uri"])
    is_file = among(places["offsets_in"], strings(["file", "inflated"]))
    by_name = labels_to_arrow([packing_of(uri).format for uri in uris], picks)
    formats = pc.if_else(is_file, by_name, repeated("text", len(places)))
    return source_batch(texts_to_arrow(sources, pa.large_binary()), {}, format=formats, **columns)
