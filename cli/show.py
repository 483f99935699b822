"""`bytecite show`: a document with its offsets, in the terminal or as a page."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bytecite.cli.cite import name_of, places_of
from bytecite.cli.options import AsJson, CorpusUrl, Doc, RecipeId, find_key
from bytecite.cli.output import print_json, safe
from bytecite.spans import NormalizedSpan

if TYPE_CHECKING:
    from bytecite.document import TextDocument


def show(
    corpus: CorpusUrl,
    doc: Doc,
    html: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", dir_okay=False, help="Write one self-contained page, text beside source."
        ),
    ] = None,
    span: Annotated[
        tuple[int, int] | None, typer.Option(metavar="START END", help="Highlight these normalized bytes.")
    ] = None,
    recipe: RecipeId = None,
    as_json: AsJson = False,
) -> None:
    """Show a document's lines, blocks, languages and rewrites."""
    from bytecite.cli.listing import listing
    from bytecite.cli.page.writing import render_page
    from bytecite.store import Corpus

    store = Corpus.open(corpus)
    document = store.document(*find_key(store, doc, recipe))
    chosen = NormalizedSpan(*document.check_span(NormalizedSpan(*span))) if span else None
    names = [*map(name_of, places_of(store, [document.source_sha256]).get(document.source_sha256, []))]
    name = min(names, key=lambda name: not name.endswith(doc), default=document.source_sha256)
    about = {"source_sha256": document.source_sha256, "recipe_id": document.recipe_id, "name": name}
    if html:
        html.write_bytes(render_page(document, name, chosen).encode())
    if as_json:
        print_json(about | ({"html": str(html)} if html else _contents(document)))
    elif html:
        print(f"Wrote {safe(str(html))}")
    else:
        for line in listing(document, name, chosen):
            typer.echo(line)


def _contents(document: "TextDocument") -> dict[str, Any]:
    rewrites = [segment for segment in document.offset_map if not (segment.exact or segment.run_width)]
    return {
        "text": document.text,
        "rewrites": [{"normalized": segment[:2], "source": segment[2:4]} for segment in rewrites],
        "blocks": [
            {"normalized": block.normalized, "source": block.original_cover} for block in document.blocks
        ],
        "languages": [
            {
                "normalized": one.normalized,
                "label": str(one.label),
                "confidence_basis_points": one.confidence_basis_points,
            }
            for one in document.language_observations
        ],
    }
