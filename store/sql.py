"""DuckDB over one commit of a corpus. Parts reach it through Arrow, so no name of a file is ever SQL."""

from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa
import pyarrow.dataset as ds
from pyarrow import fs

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
from bytecite.store.part_reader import open_part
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
    duckdb, parts = import_extra("duckdb", "sql"), _Parts(snapshot)
    with duckdb.connect(config=_SETTINGS) as connection:
        for table in PUBLIC_TABLES:
            connection.register(table, parts.dataset(table))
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
    raise parts.failure or QueryError(message)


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


class _Parts:
    """As much of a file system as Arrow needs to open a snapshot's parts when a query reads them."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._parts = {part.path: part for part in snapshot.manifest.parts()}
        self.failure: Exception | None = None
        """Why a part could not be opened. DuckDB would pass on only its text."""

    def dataset(self, table: str) -> ds.Dataset:
        paths = [part.path for part in self._snapshot.manifest.parts(table)]
        parquet = ds.ParquetFileFormat(page_checksum_verification=True, pre_buffer=False)
        return ds.FileSystemDataset.from_paths(paths, PUBLIC_TABLES[table], parquet, fs.PyFileSystem(self))

    def get_type_name(self) -> str:
        return "bytecite"

    def normalize_path(self, path: str) -> str:
        return path

    def open_input_file(self, path: str) -> pa.NativeFile:
        try:
            return open_part(self._snapshot.objects, self._parts[path])
        except (CorpusError, OSError) as error:
            self.failure = error
            raise


fs.FileSystemHandler.register(_Parts)
