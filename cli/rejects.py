"""`bytecite rejects`."""

import sys
from typing import Annotated

from typer import BadParameter, Option

from bytecite.cli.options import AsJson, CorpusUrl
from bytecite.cli.output import print_json_rows, rows_of, safe
from bytecite.cli.runs import ways_through
from bytecite.errors import Code


def rejects(
    corpus: CorpusUrl,
    code: Annotated[str | None, Option("--code", metavar="CODE", help="Only rejects with this code.")] = None,
    as_json: AsJson = False,
) -> None:
    """List each place that holds a rejected source, and why."""
    if code is not None and code not in list(Code):
        raise BadParameter(f"There is no code {code}. `bytecite status` lists those of a corpus.")
    from bytecite.columns.arrow import strings
    from bytecite.store import Corpus
    from bytecite.store.snapshot import among

    table = Corpus.open(corpus).table("rejects").sort_by([("uri", "ascending"), ("line", "ascending")])
    if code:
        table = table.filter(among(table["code"], strings([code])))
    if as_json:
        print_json_rows(rows_of(table))
        return
    for row in rows_of(table):
        line = "" if row["line"] is None else f":{row['line']}"
        where = "" if row["offset"] is None else f" at byte {row['offset']}"
        print(safe(f"{row['uri']}{line}: {row['code']}{where}. {row['message']}"))
    sys.stdout.flush()
    print(ways_through(table["code"].unique().to_pylist(), corpus), end="", file=sys.stderr)
