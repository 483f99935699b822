"""Which files a run must read, and in which waves. Planning loads neither Beam nor numba."""

import functools
import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from bytecite.identity import id_of
from bytecite.pipelines.running import Running
from bytecite.pipelines.settings import Settings
from bytecite.recipe import UTF8, format_of
from bytecite.sources.files import SourceFile
from bytecite.sources.pieces import Piece, split, whole
from bytecite.sources.tasks import PIECE_BYTES, cost_of
from bytecite.sources.uris import packing_of
from bytecite.store.snapshot import Snapshot
from bytecite.store.staged import Reading

_PIECES_PER_WORKER = 2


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

    def waves(self, running: Running) -> Iterator[list[Piece]]:
        """Cut what is too large to share out evenly, and group the pieces in order."""
        total = min(sum(cost_of(whole(file)) for file in self.files), running.wave_bytes)
        largest = total // (_PIECES_PER_WORKER * running.workers) if running.is_local else 0
        wave: list[Piece] = []
        cost = 0
        with ThreadPoolExecutor(running.workers) as pool:
            large = [
                file
                for file in self.files
                if file.size > max(largest, PIECE_BYTES) or file.uri in self.resumable
            ]
            splits = {file.uri: pool.submit(split, file, PIECE_BYTES) for file in large}
            for file in self.files:
                pieces = splits.pop(file.uri).result() if file.uri in splits else [whole(file)]
                for piece in self._remaining(pieces):
                    if wave and cost + cost_of(piece) > running.wave_bytes:
                        yield wave
                        wave, cost = [], 0
                    wave.append(
                        piece._replace(encoding=self.encodings[file.uri])
                        if file.uri in self.encodings
                        else piece
                    )
                    cost += cost_of(piece)
        if wave:
            yield wave

    def readings(self, pieces: list[Piece]) -> list[Reading]:
        starts: dict[str, int] = {}
        ends: dict[SourceFile, int] = {}
        for piece in pieces:
            starts.setdefault(piece.file.uri, piece.start)
            ends[piece.file] = piece.end
        return [
            Reading(uri, fingerprint, self.settings_ids[uri], size, starts[uri], end)
            for (uri, size, fingerprint), end in ends.items()
        ]

    def _remaining(self, pieces: list[Piece]) -> list[Piece]:
        read_to, records = self.resumable.get(pieces[0].file.uri, (0, 0))
        if not read_to or all(piece.start != read_to for piece in pieces):
            return pieces
        self.unchanged += records
        return [piece for piece in pieces if piece.start >= read_to]


def plan_files(snapshot: Snapshot, files: list[SourceFile], settings: Settings, force: bool = False) -> Plan:
    """Leave out each file whose fingerprint and settings are those of its stored rows, unless `force`."""
    plan, stored = Plan(), snapshot.by_uri("files", [file.uri for file in files])
    known = {uri: rest for uri, *rest in zip(*(column.to_pylist() for column in stored.columns), strict=True)}

    @functools.cache
    def settings_id(named_format: str, holds_records: bool) -> str:
        definition = settings.definition(named_format, holds_records)
        plan.definitions[id_of(definition)] = definition
        return id_of(definition)

    for file in files:
        _, container, inner_name = packing_of(file.uri)
        wanted = settings_id("text" if container else format_of(inner_name), container is not None)
        fingerprint, stored_id, size, read_to, records = known.get(file.uri, (None, None, 0, 0, 0))
        if fingerprint == file.fingerprint and force:
            wanted = stored_id  # so that the nightly run, with its own flags, still finds it unchanged
        elif (fingerprint, stored_id) == (file.fingerprint, wanted):
            if read_to == size:
                plan.unchanged += records
                continue
            plan.resumable[file.uri] = read_to, records
        plan.files.append(file)
        plan.settings_ids[file.uri] = wanted
    if settings.encoding is None:
        plan.encodings = _remembered_encodings(snapshot, [file.uri for file in plan.files])
    return plan


def _remembered_encodings(snapshot: Snapshot, uris: list[str]) -> dict[str, str]:
    definitions = {id: json.loads(definition) for id, definition in snapshot.manifest.definitions.items()}
    legacy = {
        id: found["encoding"] for id, found in definitions.items() if found.get("encoding", UTF8) != UTF8
    }
    if not legacy or not uris:
        return {}
    places = snapshot.by_uri("sources", uris, ["uri", "recipe_id"])
    return {
        uri: legacy[id]
        for uri, id in zip(*(column.to_pylist() for column in places.columns), strict=True)
        if id in legacy
    }
