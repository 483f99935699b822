"""`bytecite status`."""

from bytecite.cli.options import AsJson, CorpusUrl
from bytecite.cli.output import print_json, print_table, size

_LANGUAGES_SHOWN = 12


def status(corpus: CorpusUrl, as_json: AsJson = False) -> None:
    """Show what a corpus holds: documents, recipes, rejects and bytes by language."""
    from bytecite.store import Corpus
    from bytecite.store.status import status as figures_of

    figures = Corpus.open(corpus).read(figures_of)
    if as_json:
        print_json(figures)
        return
    held = f"{figures['documents']:,} documents with {size(figures['normalized_bytes'])} of text"
    left_out = f"{figures['rejected']:,} rejected, {figures['erased']:,} erased"
    print(f"{held}, at {figures['sources']:,} places. {left_out}. Run {figures['run_id']}.")
    tables = [
        (name, f"{table['rows']:,}", size(table["bytes"]), table["parts"])
        for name, table in figures["tables"].items()
    ]
    recipes = [
        (
            id[:12],
            f"{recipe['documents']:,}",
            recipe["format"],
            recipe["encoding"],
            "yes" if recipe["clean"] else "no",
        )
        for id, recipe in figures["recipes"].items()
    ]
    languages = list(figures["languages"].items())
    if others := languages[_LANGUAGES_SHOWN:]:
        languages[_LANGUAGES_SHOWN:] = [(f"{len(others)} others", sum(count for _, count in others))]
    for header, rows in (
        (("table", "rows", "stored", "parts"), tables),
        (("recipe", "documents", "format", "encoding", "clean"), recipes),
        (("language", "text"), [(label, size(count)) for label, count in languages]),
        (("reject", "places"), [(code, f"{count:,}") for code, count in figures["rejects"].items()]),
    ):
        if rows:
            print()
            print_table(header, rows)
