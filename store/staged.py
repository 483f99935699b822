"""What passes from the planner and the workers to a commit. None of it is content."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from bytecite.store.manifest import Group, Part


@dataclass
class Staged:
    """Parts in staging: new documents, new rows of later stages for stored ones, and places."""

    groups: list[Group] = field(default_factory=list)
    updates: list[Part] = field(default_factory=list)
    places: list[Part] = field(default_factory=list)
    definitions: dict[str, str] = field(default_factory=dict)

    @classmethod
    def together(cls, reports: Iterable["Staged"]) -> "Staged":
        """Join workers' reports. A runner may deliver one twice."""
        distinct = list({tuple(report.places): report for report in reports}.values())
        return cls(
            [group for report in distinct for group in report.groups],
            [part for report in distinct for part in report.updates],
            [part for report in distinct for part in report.places],
            {id: definition for report in distinct for id, definition in report.definitions.items()},
        )

    def encode(self) -> bytes:
        return json.dumps(vars(self)).encode()

    @classmethod
    def decode(cls, data: bytes) -> "Staged":
        groups, updates, places, definitions = json.loads(data).values()
        groups = [Group(id, {table: Part(*part) for table, part in parts.items()}) for id, parts in groups]
        return cls(groups, [Part(*part) for part in updates], [Part(*part) for part in places], definitions)

    def parts(self) -> list[Part]:
        return [
            *(part for group in self.groups for part in group.parts.values()),
            *self.updates,
            *self.places,
        ]


class Reading(NamedTuple):
    """The range of a file that a wave reads, and the file's fingerprint from before it was read."""

    uri: str
    fingerprint: str
    settings_id: str
    size: int
    start: int
    stop: int


@dataclass
class Wave:
    """What the planner of a run knows of one commit, beyond its rows."""

    readings: list[Reading] = field(default_factory=list)
    gone: list[str] = field(default_factory=list)
    """URIs to retire."""
    definitions: dict[str, str] = field(default_factory=dict)
    began_after: int = -1
    """The last commit before this run."""
    redirects: bool = False
    """The rows are stored places under a new recipe, and say nothing of the other rows at their URIs."""
