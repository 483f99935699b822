"""The numbered, create-only list of the parts that make a corpus."""

import json
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bytecite.identity import canonical_json, id_of
from bytecite.schemas.tables import PUBLIC_TABLES
from bytecite.store.errors import CorpusError, Damaged
from bytecite.store.objects import Objects

FORMAT_VERSION = 1
STAGING = "_staging"
MANIFESTS = "_meta/manifests"
KEPT_MANIFESTS = 8
WRITER_ID = re.compile(r"[0-9a-f]{16}")
PART_NAME = re.compile(r"[0-9a-f]{16}-[0-9a-f]{16}\.parquet")

_MANIFEST_KEY = re.compile(rf"{MANIFESTS}/(\d{{12}})\.json")


class Part(NamedTuple):
    """An immutable Parquet file. Its name starts with its writer's, which tells where it was staged."""

    table: str
    name: str
    rows: int
    size: int
    raw_size: int
    crc32: int
    footer_crc32: int

    @property
    def path(self) -> str:
        return f"{folder_of(self.table)}/{self.name}.parquet"

    @property
    def staged_path(self) -> str:
        return f"{STAGING}/{self.name.replace('-', '/')}.staged"


class Group(NamedTuple):
    """Parts that the index knows by one id: a part of places, or the parts of the same documents.

    In a group of documents, `documents`, `maps` and `structure` match row for row. `languages` and
    `chunks` may lack some documents or be absent, and keep the same order.
    """

    id: int
    parts: dict[str, Part]

    @property
    def kind(self) -> str:
        """The table of its first part."""
        return next(iter(self.parts))

    @property
    def rows(self) -> int:
        return self.parts[self.kind].rows

    @property
    def raw_size(self) -> int:
        return sum(part.raw_size for part in self.parts.values())


@dataclass
class Manifest:
    number: int
    groups: dict[int, Group] = field(default_factory=dict)
    definitions: dict[str, str] = field(default_factory=dict)
    """The canonical JSON behind each recipe, method, policy and settings id."""
    flags: dict[str, Any] = field(default_factory=dict)
    """The settings of the last run."""
    erasing: list[str] = field(default_factory=list)
    """Digests that have a tombstone, and may still have rows."""
    added: list[Part] = field(default_factory=list)
    removed: list[Part] = field(default_factory=list)
    receipts: dict[str, str] = field(default_factory=dict)
    """A token of each recent writer's last commit, by which it can tell that the commit landed."""

    def groups_with(self, table: str) -> list[Group]:
        return [group for group in self.groups.values() if table in group.parts and group.parts[table].rows]

    def parts(self, table: str | None = None) -> list[Part]:
        if table:
            return [group.parts[table] for group in self.groups.values() if table in group.parts]
        return [part for group in self.groups.values() for part in group.parts.values()]

    def encode(self) -> bytes:
        groups = [[group.id, list(group.parts.values())] for group in self.groups.values()]
        body = canonical_json(vars(self) | {"groups": groups, "receipts": [*self.receipts.items()]})
        return f'{{"format_version":{FORMAT_VERSION},"sha256":"{id_of(body)}",{body[1:]}'.encode()


def folder_of(table: str) -> str:
    return table if table in PUBLIC_TABLES else f"_meta/{table}"


def manifest_key(number: int) -> str:
    return f"{MANIFESTS}/{number:012}.json"


def manifest_numbers(objects: Objects) -> list[int]:
    return sorted(int(match[1]) for key in objects.keys(MANIFESTS) if (match := _MANIFEST_KEY.fullmatch(key)))


def latest_manifest(objects: Objects, known: Manifest | None = None) -> Manifest | None:
    """The newest manifest, or None where there is no corpus. It is `known`, if that is still newest."""
    while numbers := manifest_numbers(objects):
        if known and known.number == numbers[-1]:
            return known
        try:
            return _decode(objects.read(manifest_key(numbers[-1])), manifest_key(numbers[-1]))
        except FileNotFoundError:
            if manifest_numbers(objects) == numbers:
                raise
    return None


def _decode(data: bytes, key: str) -> Manifest:
    try:
        body = json.loads(data)
        version = body.pop("format_version")
        if version > FORMAT_VERSION:
            advice = f"and this bytecite reads up to format version {FORMAT_VERSION}. Upgrade bytecite."
            raise CorpusError(f"The corpus has format version {version}, {advice}")
        is_intact = body.pop("sha256") == id_of(canonical_json(body))
    except (ValueError, LookupError, TypeError, AttributeError):
        is_intact = False
    if not is_intact:
        raise Damaged(key, "is not the manifest that was committed")
    groups = {id: Group(id, {part[0]: Part(*part) for part in parts}) for id, parts in body["groups"]}
    moves = {name: [Part(*part) for part in body[name]] for name in ("added", "removed")}
    return Manifest(**body | moves | {"groups": groups, "receipts": dict(body["receipts"])})
