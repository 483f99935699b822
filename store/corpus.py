"""Reading a corpus."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from bytecite.columns.arrow import one_array, strings
from bytecite.document import TextDocument
from bytecite.policy import TextIngestPolicy
from bytecite.schemas.documents import documents_of
from bytecite.schemas.tables import KEY, PUBLIC_TABLES, STAGE_TABLES
from bytecite.store.errors import CorpusError, Damaged, Missing, NotFound
from bytecite.store.naming import Key, lookup
from bytecite.store.objects import open_objects
from bytecite.store.part_reader import Names
from bytecite.store.snapshot import Snapshot, Snapshots, joined

if TYPE_CHECKING:
    from bytecite.citations.citation import Citation, Passage
    from bytecite.errors import IngestError
    from bytecite.store.searching import Hit

Result = TypeVar("Result")


class Corpus:
    """The live rows of a corpus. Each call answers from the newest commit, whatever writers are doing."""

    def __init__(self, snapshots: Snapshots) -> None:
        self._snapshots = snapshots
        self.url = snapshots.objects.url

    @classmethod
    def open(cls, url: str | os.PathLike[str]) -> "Corpus":
        """Open a folder or `gs://bucket/prefix`. Raises `CorpusError` if it holds no readable corpus."""
        snapshots = Snapshots(open_objects(os.fspath(url)))
        snapshots.latest()
        return cls(snapshots)

    def read(self, query: Callable[[Snapshot], Result]) -> Result:
        """Answer several questions from one commit. `query` may be called more than once."""
        return self._snapshots.read(query)

    def table(self, name: str, columns: Names = None) -> pa.Table:
        return self.read(lambda snapshot: snapshot.table(_public(name), columns))

    def scan(self, name: str, columns: Names = None) -> Iterator[pa.Table]:
        """A table as of one commit, a few megabytes at a time."""
        tables = self.read(lambda snapshot: snapshot.scan(_public(name), columns))
        try:
            yield from tables
        except Missing as missing:
            if any(part.path == missing.path for part in self._snapshots.latest().manifest.parts(name)):
                raise
            raise CorpusError(
                f"A writer replaced {missing.path} during a long read. Read it again."
            ) from None

    def definition(self, id: str) -> dict[str, Any]:
        """What a recipe, method or policy id stands for."""
        definitions = self._snapshots.latest().manifest.definitions
        if id not in definitions:
            raise NotFound(f"Nothing in the corpus has the id {id}.")
        return dict(json.loads(definitions[id]))

    def lookup(self, name: str, recipe: str | None = None) -> Key:
        """The key for a digest, a unique prefix of one, a URI or `URI#id`. `recipe` may be a prefix too."""
        return self.read(lambda snapshot: lookup(snapshot, [name], recipe))

    def rows(
        self, table: str, keys: Sequence[tuple[str, str]], columns: Names = None, *, missing_ok: bool = False
    ) -> pa.Table:
        """A row for each key, in order. Each row group is read once. `missing_ok` gives the rest nulls."""
        return self.read(lambda now: rows_for(now, _public(table), key_table(keys), columns, missing_ok))

    def places(self, digests: Sequence[str]) -> pa.Table:
        """The rows of `sources` that hold some digests now."""
        found = self.read(lambda snapshot: snapshot.by_digest("sources", strings(digests)))
        return found.take(pc.sort_indices(found, [("uri", "ascending"), ("line", "ascending")]))

    def document(self, source_sha256: str, recipe: str | None = None) -> TextDocument:
        """The stored document for any name that `lookup` takes."""
        return self.read(
            lambda now: stored_documents(now, key_table([lookup(now, [source_sha256], recipe)]))[0]
        )

    def source_bytes(self, source_sha256: str, recipe: str | None = None) -> bytes:
        """The original, rebuilt and checked against its digest."""

        def rebuild(snapshot: Snapshot) -> bytes:
            key = lookup(snapshot, [source_sha256], recipe, any_recipe=True)
            return checked_source(stored_documents(snapshot, key_table([key]))[0])

        return self.read(rebuild)

    def resolve(self, citations: "Iterable[Citation]") -> "list[Passage | IngestError]":
        """Each citation's passage, or why it has none. Each row group is read once."""
        from bytecite.store.citing import resolve_all

        return resolve_all(self, citations)

    def find(
        self,
        exact: str,
        prefix: str = "",
        suffix: str = "",
        *,
        match: str = "retyped",
        within: Key | None = None,
        limit: int | None = None,
    ) -> "list[Hit]":
        """Every match of a quote, in all documents or `within` one."""
        from bytecite.store.searching import find

        return find(self, exact, prefix, suffix, match=match, within=within, limit=limit)

    def changes(self, since: str | None = None) -> pa.Table:
        """What differs from the corpus as it stood after the run `since`, or from an empty one."""
        from bytecite.store.changes import changes

        return self.read(lambda snapshot: changes(snapshot, since))


def key_table(keys: Sequence[tuple[str, str]]) -> pa.Table:
    return pa.table({name: strings([key[number] for key in keys]) for number, name in enumerate(KEY)})


def rows_for(
    snapshot: Snapshot, table: str, keys: pa.Table, columns: Names = None, missing_ok: bool = False
) -> pa.Table:
    found = snapshot.by_digest(
        table, keys["source_sha256"].unique(), columns and [*dict.fromkeys([*KEY, *columns])]
    )
    order = pc.index_in(joined(keys), value_set=joined(found))
    if order.null_count and not missing_ok:
        digest, recipe = (
            column[0].as_py() for column in keys.select(list(KEY)).filter(order.is_null()).columns
        )
        raise NotFound(f"No document has the digest {digest} and the recipe {recipe}.")
    return (found.select(columns) if columns else found).take(order)


def stored_documents(snapshot: Snapshot, keys: pa.Table) -> list[TextDocument]:
    definitions, columns = snapshot.manifest.definitions, dict[str, pa.Array]()
    for table in ("documents", "maps", "structure", "languages"):
        rows = rows_for(snapshot, table, keys, missing_ok=table == "languages")
        columns = {name: one_array(rows[name]) for name in rows.column_names} | columns
        if table in STAGE_TABLES:
            ids = rows["method_id"].to_pylist()
            columns[f"{table}_method"] = strings([definitions[id] if id else "" for id in ids])
    columns["recipe"] = strings([definitions[id] for id in columns["recipe_id"].to_pylist()])
    policies = [TextIngestPolicy(**json.loads(definitions[id])) for id in columns["policy_id"].to_pylist()]
    return [TextDocument(**arguments) for arguments in documents_of(columns, policies)]


def checked_source(document: TextDocument) -> bytes:
    if hashlib.sha256(document.source).hexdigest() != document.source_sha256:
        raise Damaged(f"The document {document.source_sha256}", "does not rebuild its source")
    return document.source


def _public(name: str) -> str:
    if name not in PUBLIC_TABLES:
        raise NotFound(f"There is no table {name}. The tables are {', '.join(PUBLIC_TABLES)}.")
    return name
