"""`bytecite changes`."""

from typing import Annotated

from typer import Option

from bytecite.cli.options import AsJson, CorpusUrl
from bytecite.cli.output import place_name, print_json_rows, rows_of, safe


def changes(
    corpus: CorpusUrl,
    since: Annotated[
        str | None, Option("--since", metavar="RUN_ID", help="An earlier run. Without it, everything is new.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List what was added, replaced, retired, erased or restaged since a run."""
    from bytecite.store import Corpus

    rows = rows_of(Corpus.open(corpus).changes(since))
    if as_json:
        print_json_rows(rows)
        return
    for row in rows:
        subject = place_name(row) if row["uri"] else row["stage"] or ""
        print(safe(f"{row['change']:<8}  {row['source_sha256']}  {subject}").rstrip())
