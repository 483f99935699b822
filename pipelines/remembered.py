"""What a corpus remembers of how each file was read.

A file's settings id names the definition that `ingest` read it with, or an amendment of that by `reprocess`.
An amendment keeps the original id, so the nightly run still finds the file unchanged and undoes nothing.
"""

import json
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from bytecite.identity import canonical_json
from bytecite.recipe import UTF8
from bytecite.store.snapshot import Snapshot

Flags = Mapping[str, Any]


class Remembered:
    """The definitions of one snapshot."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._definitions = {id: json.loads(text) for id, text in snapshot.manifest.definitions.items()}

    def read_with(self, settings_id: str) -> str:
        """The id that a run's own must equal for the file to be unchanged."""
        return str(self._definitions[settings_id].get("read_with", settings_id))

    def flags(self, settings_id: str | None) -> dict[str, Any]:
        """The flags that a file's rows now have. A place without a file has the last run's."""
        return dict(self._definitions[settings_id]["flags"] if settings_id else self._snapshot.manifest.flags)

    def has_large_policy(self) -> bool:
        return any(definition.get("is_large") for definition in self._definitions.values())

    def encodings(self, uris: list[str]) -> dict[str, str]:
        """For each file whose last document was not UTF-8, the encoding that it was."""
        recipes = {id: found for id, found in self._definitions.items() if "steps" in found}
        legacy = {id: recipe["encoding"] for id, recipe in recipes.items() if recipe["encoding"] != UTF8}
        if not legacy or not uris:
            return {}
        # History keeps the encoding through a revision that was rejected, such as a copy that was cut short.
        earlier = self._snapshot.by_uri("history", uris, ["uri", "recipe_id", "until"]).sort_by("until")
        last = by_first_column(earlier) | by_first_column(
            self._snapshot.by_uri("sources", uris, ["uri", "recipe_id"])
        )
        return {uri: legacy[recipe_id] for uri, recipe_id in last.items() if recipe_id in legacy}


def amendment(read_with: str, flags: Flags) -> str:
    return canonical_json({"read_with": read_with, "flags": dict(flags)})


def by_first_column(rows: pa.Table) -> dict[str, str]:
    """The second column's last value for each of the first's."""
    return dict(zip(rows.column(0).to_pylist(), rows.column(1).to_pylist(), strict=True))
