"""Sharing pieces out among workers."""

import heapq
from dataclasses import dataclass, field
from typing import Any

from bytecite.errors import IngestError
from bytecite.sources.files import SourceFile
from bytecite.sources.pieces import Piece

PIECE_BYTES = 16 << 20
TASK_BYTES = 64 << 20

_OPENING_COSTS_BYTES = 8 << 10
_USUAL_INFLATION = 3


@dataclass
class Task:
    """What one worker reads, and the listing's failures for it to report."""

    pieces: list[Piece] = field(default_factory=list)
    failures: list[tuple[str, IngestError]] = field(default_factory=list)

    def __reduce__(self) -> tuple[Any, ...]:
        """By column, since pickle calls back into Python for each named tuple."""
        files, *rest = zip(*self.pieces, strict=True) if self.pieces else [()]
        return _task_of, ([*zip(*files, strict=True)], rest, self.failures)


def _task_of(files: list[Any], rest: list[Any], failures: list[tuple[str, IngestError]]) -> Task:
    return Task([*map(Piece, map(SourceFile, *files), *rest)] if files else [], failures)


def cost_of(piece: Piece) -> int:
    """A guess at a piece's work, in bytes of text."""
    inflation = _USUAL_INFLATION if piece.file.compression else 1
    return (piece.end - piece.start) * inflation + _OPENING_COSTS_BYTES


def share_out(pieces: list[Piece], failures: list[tuple[str, IngestError]], count: int) -> list[Task]:
    """Make at most `count` tasks of about equal cost, and at least one. Each keeps its pieces in order."""
    tasks = [Task() for _ in range(max(min(count, len(pieces)), 1))]
    loads = [(0, number) for number in range(len(tasks))]
    costs, homes = [*map(cost_of, pieces)], [0] * len(pieces)
    for at in sorted(range(len(pieces)), key=costs.__getitem__, reverse=True):
        load, homes[at] = loads[0]
        heapq.heapreplace(loads, (load + costs[at], homes[at]))
    for piece, home in zip(pieces, homes, strict=True):
        tasks[home].pieces.append(piece)
    tasks[0].failures = failures
    return tasks
