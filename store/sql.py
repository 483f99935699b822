"""DuckDB over one commit of a corpus. Parts reach it through Arrow, so no name of a file is ever SQL."""

import itertools
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa
import pyarrow.dataset as ds

from bytecite.columns.arrow import (
    numbers_from_arrow,
    numbers_to_arrow,
    one_array,
    texts_from_arrow,
    texts_to_arrow,
)
from bytecite.columns.texts import Texts, offsets_of
from bytecite.extras import import_extra
from bytecite.schemas.tables import PUBLIC_TABLES
from bytecite.store.errors import CorpusError
from bytecite.store.manifest import Part
from bytecite.store.snapshot import Snapshot

if TYPE_CHECKING:
    from bytecite.store.corpus import Corpus

_VIEWS = """
-- Offsets count bytes from 0, and a string's slice counts characters from 1.
CREATE MACRO span_text(text, span_start, span_end) AS decode(encode(text)[span_start + 1 : span_end]);

-- DuckDB copies the whole text for each slice, so a list of spans is cut outside it.
CREATE MACRO span_texts(text, spans) AS cut_text(
    text, [span.normalized_start FOR span IN spans], [span.normalized_end FOR span IN spans]
);

CREATE VIEW current_documents AS
SELECT uri, record, line, offsets_in, fields, documents.*
FROM sources JOIN documents USING (source_sha256, recipe_id);

CREATE VIEW blocks AS
SELECT source_sha256, recipe_id, generate_subscripts(blocks, 1) AS number,
    unnest(blocks, recursive := true), unnest(span_texts(text, blocks)) AS text
FROM structure
JOIN documents USING (source_sha256, recipe_id)
SEMI JOIN sources USING (source_sha256, recipe_id);

CREATE VIEW language_ranges AS
SELECT source_sha256, recipe_id,
    unnest(observations, recursive := true), unnest(span_texts(text, observations)) AS text
FROM languages
JOIN documents USING (source_sha256, recipe_id)
SEMI JOIN sources USING (source_sha256, recipe_id);
"""
_PARTS_AHEAD = 3
_SETTINGS = {"python_enable_replacements": False, "autoinstall_known_extensions": False}
_QUOTE_NO_VALUE = (
    "Parser",
    "Syntax",
    "Binder",
    "Catalog",
    "IO",
    "Permission",
    "OutOfMemory",
    "NotImplemented",
)


class QueryError(CorpusError):
    """DuckDB refused a query, or failed in running it."""


class Result(NamedTuple):
    columns: list[str]
    rows: list[tuple[Any, ...]]


def run_query(corpus: "Corpus", query: str) -> Result:
    """The result of the last statement of `query`."""
    return corpus.read(lambda snapshot: _run_in(snapshot, query))


def _run_in(snapshot: Snapshot, query: str) -> Result:
    duckdb = import_extra("duckdb", "sql")
    failures: list[Exception] = []
    with duckdb.connect(config=_SETTINGS) as connection:
        for table in PUBLIC_TABLES:
            connection.register(table, _Table(snapshot, table, failures))
        connection.create_function(
            "cut_text", _cut_texts, ["VARCHAR", "BIGINT[]", "BIGINT[]"], "VARCHAR[]", type="arrow"
        )
        connection.execute(_VIEWS)
        try:
            if (relation := connection.sql(query)) is None:
                return Result([], [])
            relation = relation.select("*")  # which gives columns of one name a name each
            return Result(relation.columns, relation.fetchall())
        except duckdb.Error as error:
            message = _explained(error)
    raise failures[0] if failures else QueryError(message)


def _explained(error: Exception) -> str:
    """A failure over a value quotes the value, which may be content."""
    kind = type(error).__name__
    if kind.removesuffix("Exception") in _QUOTE_NO_VALUE:
        return " ".join(str(error).partition("\nLINE ")[0].split())
    return f"{kind} while the query ran. Its detail is withheld: it may quote a text."


def _cut_texts(column: pa.ChunkedArray, starts: pa.ChunkedArray, ends: pa.ChunkedArray) -> pa.Array:
    """For each text, the list of its byte ranges. Raises if one cuts a character."""
    texts, starts = texts_from_arrow(column), one_array(starts)
    owners, data = numbers_from_arrow(starts.value_parent_indices()), texts.data.data
    firsts, lasts = (
        (texts.offsets[owners] + numbers_from_arrow(edges.flatten()).clip(0, texts.sizes[owners])).tolist()
        for edges in (starts, one_array(ends))
    )
    pieces = Texts.of([data[first:last].tobytes() for first, last in zip(firsts, lasts, strict=True)])
    lists = numbers_to_arrow(offsets_of(numbers_from_arrow(starts.value_lengths())))
    return pa.LargeListArray.from_arrays(
        lists, texts_to_arrow(pieces, pa.large_binary()).cast("large_string")
    )


class _Table(ds.InMemoryDataset):  # type: ignore[misc]
    """A dataset, so that DuckDB asks only for the columns that it needs, but with our reader behind it.

    Arrow's own scanner starts its threads under the GIL, and deadlocks if opening a part raises.
    """

    def __init__(self, snapshot: Snapshot, name: str, failures: list[Exception]) -> None:
        super().__init__([], PUBLIC_TABLES[name])
        self._snapshot, self._name, self._failures = snapshot, name, failures

    def scanner(self, columns: list[str] | None = None, filter: ds.Expression | None = None) -> Any:
        schema = self.schema if columns is None else pa.schema(map(self.schema.field, columns))
        reader = pa.RecordBatchReader.from_batches(schema, self._batches(schema.names, filter))
        return SimpleNamespace(to_reader=lambda: reader)

    def _batches(self, columns: list[str], condition: ds.Expression | None) -> Iterator[pa.RecordBatch]:
        spelled = str(condition)  # Arrow cannot list an expression's columns, and one too many does no harm
        needed = [name for name in self.schema.names if name in columns or name in spelled]

        def read(part: Part) -> pa.Table:
            rows = self._snapshot.open(part).read(needed)
            return (rows if condition is None else rows.filter(condition)).select(columns)

        try:
            with ThreadPoolExecutor(_PARTS_AHEAD) as pool:
                reads = (pool.submit(read, part) for part in self._snapshot.manifest.parts(self._name))
                pending = deque(itertools.islice(reads, _PARTS_AHEAD))
                while pending:
                    rows = pending.popleft().result()
                    pending.extend(itertools.islice(reads, 1))
                    yield from rows.to_batches()
        except (CorpusError, OSError) as error:
            self._failures.append(error)  # DuckDB passes on only its text
            raise
