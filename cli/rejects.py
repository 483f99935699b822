"""`bytecite rejects`."""

from typing import Annotated

from typer import Option

from bytecite.cli.options import AsJson, CorpusUrl
from bytecite.cli.output import print_json_rows, rows_of, safe


def rejects(
    corpus: CorpusUrl,
    code: Annotated[str | None, Option("--code", metavar="CODE", help="Only rejects with this code.")] = None,
    as_json: AsJson = False,
) -> None:
    """List each place that holds a rejected source, and why."""
    from bytecite.columns.arrow import strings
    from bytecite.store import Corpus
    from bytecite.store.snapshot import among

    table = Corpus.open(corpus).table("rejects").sort_by([("uri", "ascending"), ("line", "ascending")])
    rows = rows_of(table.filter(among(table["code"], strings([code]))) if code else table)
    if as_json:
        print_json_rows(rows)
        return
    for row in rows:
        line = "" if row["line"] is None else f":{row['line']}"
        where = "" if row["offset"] is None else f" at byte {row['offset']}"
        print(safe(f"{row['uri']}{line}: {row['code']}{where}. {row['message']}"))
