"""From what a person types to the key of one document."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from bytecite.columns.arrow import strings
from bytecite.store.errors import NotFound
from bytecite.store.index import DOCUMENTS_BY_DIGEST, digest_keys
from bytecite.store.snapshot import Snapshot, among

DIGEST = re.compile(r"[0-9a-fA-F]{64}")

_PREFIX = re.compile(r"[0-9a-fA-F]{1,64}")
_SHOWN = 12


class Key(NamedTuple):
    source_sha256: str
    recipe_id: str


def readings_of(names: Sequence[str]) -> list[tuple[str, str | None]]:
    """Each (URI, record) that the spellings of a name can stand for. Either part may hold a `#`."""
    readings: list[tuple[str, str | None]] = []
    for name in (name.encode(errors="backslashreplace").decode() for name in names):
        readings += [
            (name, None),
            *((name[: cut.start()], name[cut.end() :]) for cut in re.finditer("#", name)),
        ]
    return readings


def at_place(snapshot: Snapshot, table: str, uri: str, record: str | None) -> pa.Table:
    """A table's rows at a URI, and with `record` only those of that record."""
    rows = snapshot.by_uri(table, [uri])
    return rows if record is None else rows.filter(among(rows["record"], strings([record])))


def lookup(snapshot: Snapshot, spellings: Sequence[str], recipe: str | None, any_recipe: bool = False) -> Key:
    """The document of a digest, a unique prefix of one, or a place's newest revision."""
    name = spellings[0]
    if DIGEST.fullmatch(name):
        return _choose_recipe(snapshot, name.lower(), recipe, any_recipe)
    for uri, record in readings_of(spellings):
        if key := _at(snapshot, uri, record):
            return _choose_recipe(snapshot, key.source_sha256, recipe or key.recipe_id, any_recipe)
    digests = _digests_from(snapshot, name.lower()) if _PREFIX.fullmatch(name) else []
    if len(digests) > 1:
        raise NotFound(f"{len(digests)} digests start with {name}. Give more of it.")
    if not digests:
        _check_not_retired(snapshot, spellings)
        raise NotFound(f"No document has the digest, prefix or URI {name}.")
    return _choose_recipe(snapshot, digests[0], recipe, any_recipe)


def _at(snapshot: Snapshot, uri: str, record: str | None) -> Key | None:
    rows = at_place(snapshot, "sources", uri, record)
    name = uri if record is None else f"{uri}#{record}"
    digests = rows["source_sha256"].unique().to_pylist()
    if record is None and rows["line"].null_count < len(rows):
        raise NotFound(f"{name} holds records. Name one as URI#ID, or by its digest.")
    if len(digests) > 1:
        raise NotFound(f"{len(digests)} different records have the id of {name}. Name one by its digest.")
    if digests:
        return Key(digests[0], rows["recipe_id"][0].as_py())
    rejects = at_place(snapshot, "rejects", uri, record)
    if record is not None and not len(rejects) and not len(at_place(snapshot, "sources", uri, None)):
        rejects = at_place(snapshot, "rejects", uri, None)  # its whole file may have been
        rejects = rejects.filter(rejects["line"].is_null())
    if len(rejects):
        reject = rejects.slice(0, 1).to_pylist()[0]
        raise NotFound(f"The newest revision of {name} was rejected. {reject['code']}: {reject['message']}")
    return None


def _check_not_retired(snapshot: Snapshot, spellings: Sequence[str]) -> None:
    for uri, record in readings_of(spellings):
        if len(held := at_place(snapshot, "history", uri, record)):
            digest = held.sort_by("until")["source_sha256"][-1]
            raise NotFound(f"{spellings[0]} was retired. The last source there is still citable as {digest}.")


def _digests_from(snapshot: Snapshot, prefix: str) -> list[str]:
    low, high = (digest_keys(strings([prefix.ljust(64, digit)]), DOCUMENTS_BY_DIGEST) for digit in "0f")
    found: set[str] = set()
    for group, rows in snapshot.index.find(snapshot.manifest, low, high):
        digests = snapshot.open(group.parts["documents"]).take(rows, ["source_sha256"])["source_sha256"]
        found.update(digests.filter(pc.starts_with(digests, prefix)).to_pylist())
    return sorted(found)


def _choose_recipe(snapshot: Snapshot, digest: str, recipe: str | None, any_recipe: bool) -> Key:
    if among(strings([digest]), snapshot.tombstones).true_count:
        raise NotFound(f"The source {digest} was erased.")
    rows = snapshot.by_digest("documents", strings([digest]), ["recipe_id", "normalized_sha256"]).to_pylist()
    if not rows:
        raise NotFound(f"No document has the digest {digest}.")
    stored = sorted(row["recipe_id"] for row in rows)
    listed = ", ".join(id[:_SHOWN] for id in stored)
    if recipe:
        matching = [id for id in stored if id.startswith(recipe.lower())]
        if len(matching) != 1:
            raise NotFound(f"{recipe} does not name one of the recipes of {digest[:_SHOWN]}: {listed}.")
        return Key(digest, matching[0])
    if not any_recipe and len({row["normalized_sha256"] for row in rows}) > 1:
        raise NotFound(f"{digest[:_SHOWN]} has several texts. Choose one with --recipe: {listed}.")
    if len(stored) > 1:  # any will do, so prefer the recipe that its places use now
        current = snapshot.by_digest("sources", strings([digest]), ["recipe_id"])["recipe_id"].to_pylist()
        stored.sort(key=lambda id: id not in current)
    return Key(digest, stored[0])
