"""Which files a run must read, and in which waves. Planning loads neither Beam nor numba."""

import functools
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from bytecite.encodings.labels import DECLARED
from bytecite.identity import id_of
from bytecite.pipelines.remembered import Remembered, amendment
from bytecite.pipelines.running import Running
from bytecite.pipelines.settings import Settings
from bytecite.sources.files import SourceFile
from bytecite.sources.pieces import Piece, split, whole
from bytecite.sources.tasks import PIECE_BYTES, cost_of
from bytecite.sources.uris import Packing, holds_records, packing_of
from bytecite.store.snapshot import Snapshot
from bytecite.store.staged import Reading

_PIECES_PER_WORKER = 2
_LATER_WAVES = 2
_KNOWN = ["uri", "fingerprint", "settings_id", "size", "read_to", "records"]

_id_of = functools.lru_cache(256)(id_of)


@dataclass
class Plan:
    """The files to read, each with the offset that an interrupted run reached and the id of its settings."""

    files: list[SourceFile] = field(default_factory=list)
    settings_ids: dict[str, str] = field(default_factory=dict)
    resumable: dict[str, tuple[int, int]] = field(default_factory=dict)
    """By URI: how far it has been read, and how many records that gave."""
    encodings: dict[str, str] = field(default_factory=dict)
    definitions: dict[str, str] = field(default_factory=dict)
    unchanged: int = 0
    _abandoned: set[str] = field(default_factory=set)

    @functools.cached_property
    def cost(self) -> int:
        return sum(cost_of(whole(file)) for file in self.files)

    def define(self, definition: str) -> str:
        """Have the commits keep a definition, and return its id."""
        self.definitions[_id_of(definition)] = definition
        return _id_of(definition)

    def waves(self, running: Running) -> Iterator[list[Piece]]:
        """Group the pieces in order. There is always a wave, which may be empty.

        Workers rest between waves, so later ones are longer.
        """
        wave: list[Piece] = []
        room = running.wave_bytes
        for piece in self._pieces(running):
            cost = cost_of(piece)
            if wave and cost > room:
                yield wave
                wave, room = [], _LATER_WAVES * running.wave_bytes
            if piece.file.uri in self._abandoned:
                continue
            encoding = self.encodings.get(piece.file.uri)
            wave.append(piece._replace(encoding=encoding) if encoding else piece)
            room -= cost
        yield wave

    def readings(self, pieces: list[Piece]) -> list[Reading]:
        starts = {piece.file.uri: piece.start for piece in reversed(pieces)}
        ends = {piece.file: piece.end for piece in pieces}
        return [
            Reading(uri, fingerprint, self.settings_ids[uri], size, starts[uri], end)
            for (uri, size, fingerprint), end in ends.items()
        ]

    def abandon_if_lost(self, piece: Piece, snapshot: Snapshot) -> None:
        """Leave out the rest of a file unless this piece of it was committed."""
        reached = snapshot.by_uri("files", [piece.file.uri], ["fingerprint", "read_to"]).to_pylist()
        if reached != [{"fingerprint": piece.file.fingerprint, "read_to": piece.end}]:
            self._abandoned.add(piece.file.uri)

    def _pieces(self, running: Running) -> Iterator[Piece]:
        """Cut what is too large to share out evenly. Finding the cuts reads the file, so it runs ahead."""
        share = min(self.cost, running.wave_bytes) // (_PIECES_PER_WORKER * running.workers)
        largest = max(share if running.is_local else 0, PIECE_BYTES)
        threads = ThreadPoolExecutor(running.workers)
        try:
            splits = {
                file.uri: threads.submit(split, file, PIECE_BYTES)
                for file in self.files
                if file.size > largest or file.uri in self.resumable
            }
            for file in self.files:
                if file.uri in splits:
                    yield from self._remaining(splits.pop(file.uri).result())
                else:
                    yield whole(file)
        finally:
            threads.shutdown(cancel_futures=True)

    def _remaining(self, pieces: list[Piece]) -> list[Piece]:
        read_to, records = self.resumable.get(pieces[0].file.uri, (0, 0))
        if not read_to or all(piece.start != read_to for piece in pieces):
            return pieces
        self.unchanged += records
        return [piece for piece in pieces if piece.start >= read_to]


def plan_files(snapshot: Snapshot, files: list[SourceFile], settings: Settings, retry: bool = False) -> Plan:
    """Leave out each file whose fingerprint and settings are those of its stored rows.

    A `retry` leaves out none, and only amends the settings that a file was read with.
    """
    plan, remembered = Plan(), Remembered(snapshot)
    stored = snapshot.by_uri("files", [file.uri for file in files], _KNOWN)
    known = {row[0]: row for row in zip(*(column.to_pylist() for column in stored.columns), strict=True)}

    @functools.cache
    def own_id(packing: Packing) -> str:
        return plan.define(settings.definition(packing.format, packing.container is not None))

    @functools.cache
    def amended_id(read_with: str, encoding: str | None) -> str:
        return plan.define(amendment(read_with, settings.flags() | {"encoding": encoding}))

    for file in files:
        wanted = own_id(packing_of(file.uri))
        if file.uri in known:
            _, fingerprint, stored_id, size, read_to, records = known[file.uri]
            if retry:
                wanted = amended_id(remembered.read_with(stored_id), settings.encoding)
            elif fingerprint == file.fingerprint and read_to == size:
                if wanted == remembered.read_with(stored_id):
                    plan.unchanged += records
                    continue
            elif fingerprint == file.fingerprint and wanted == stored_id:
                plan.resumable[file.uri] = read_to, records
        plan.files.append(file)
        plan.settings_ids[file.uri] = wanted
    if settings.encoding is None:
        plan.encodings = remembered.encodings([uri for uri in plan.settings_ids if not holds_records(uri)])
    for uri in plan.encodings.keys() & known.keys():
        if remembered.flags(known[uri][2]).get("encoding") == DECLARED:  # it may declare another by now
            read_with = remembered.read_with(known[uri][2]) if retry else plan.settings_ids[uri]
            plan.encodings[uri], plan.settings_ids[uri] = DECLARED, amended_id(read_with, DECLARED)
    return plan
