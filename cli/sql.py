"""`bytecite sql`: DuckDB over the live tables."""

import math
from decimal import Decimal
from typing import Annotated, Any

import typer

from bytecite.cli.options import AsJson, CorpusUrl
from bytecite.cli.output import print_json, print_table


def sql(
    corpus: CorpusUrl,
    query: Annotated[str, typer.Argument(help="A query in DuckDB's SQL.")],
    as_json: AsJson = False,
) -> None:
    """Query the tables, and the views current_documents, blocks and language_ranges."""
    from bytecite.store import Corpus
    from bytecite.store.sql import run_query

    result = run_query(Corpus.open(corpus), query)
    if as_json:
        print_json([dict(zip(result.columns, map(_as_json, row), strict=True)) for row in result.rows])
    elif result.columns:
        print_table(result.columns, map(_as_json, result.rows))


def _as_json(value: Any) -> Any:
    """Bytes become hexadecimal, and what else JSON lacks becomes a string."""
    match value:
        case dict():
            return {str(key): _as_json(member) for key, member in value.items()}
        case list() | tuple():
            return [*map(_as_json, value)]
        case bytes():
            return value.hex()
        case Decimal():
            return float(value)
        case float():
            return value if math.isfinite(value) else str(value)
    return value if isinstance(value, int | str | None) else str(value)
