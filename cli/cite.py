"""`bytecite cite`: the text and the source bytes of a span."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bytecite.cli.options import AsJson, CorpusUrl, Doc, RecipeId, find_key
from bytecite.cli.output import place_name, print_json, safe
from bytecite.errors import Code, IngestError
from bytecite.spans import NormalizedSpan, SourceSpan

if TYPE_CHECKING:
    from bytecite.document import TextDocument
    from bytecite.store import Corpus

PlaceRow = dict[str, Any]

COUNTED_IN = {
    "file": "the file",
    "inflated": "the inflated file",
    "field": "the record's text field",
    "message": "the message",
}


class Unit(StrEnum):
    BYTE = "byte"
    SCALAR = "scalar"
    UTF16 = "utf16"
    GRAPHEME = "grapheme"
    SOURCE = "source"


def cite(
    corpus: CorpusUrl,
    doc: Doc,
    start: Annotated[int, typer.Argument(help="Where the span starts, from 0.")],
    end: Annotated[int, typer.Argument(help="Where it ends. The end is not included.")],
    unit: Annotated[
        Unit, typer.Option(help="What START and END count: units of the normalized text, or source bytes.")
    ] = Unit.BYTE,
    recipe: RecipeId = None,
    as_json: AsJson = False,
) -> None:
    """Print a span's text, and the source bytes that it came from."""
    from bytecite.store import Corpus

    store = Corpus.open(corpus)
    document = store.document(*find_key(store, doc, recipe))
    text, span, cover = document.resolve(document.cite(_span(document, start, end, unit), quote=False))
    line, column = document.source_position(cover.start)
    places = places_of(store, [document.source_sha256]).get(document.source_sha256, [])
    if as_json:
        key = {"source_sha256": document.source_sha256, "recipe_id": document.recipe_id}
        where = {"normalized": span, "source": cover, "line": line, "column": column, "places": places}
        print_json({**key, "text": text, **where})
        return
    print(safe(text, keep="\n\t"), end="\n\n")
    print(f"normalized  bytes [{span.start}, {span.end})")
    print(f"source      bytes [{cover.start}, {cover.end}), from line {line}, column {column}")
    print(f"sha256      {document.source_sha256}")
    print(f"recipe      {document.recipe_id}")
    for place in places:
        print(f"place       {safe(name_of(place))} (offsets count {COUNTED_IN[place['offsets_in']]})")
    if not places:
        print("place       none holds this revision now; `bytecite export` rebuilds its bytes")


def _span(document: "TextDocument", start: int, end: int, unit: Unit) -> NormalizedSpan:
    if unit != Unit.SOURCE:
        return NormalizedSpan(*document.convert(start, end, unit.value, "byte"))
    if span := document.normalized_span_for(SourceSpan(start, end)):
        return span
    raise IngestError(Code.INVALID_SOURCE_SPAN, f"No text came from the source bytes [{start}, {end}).")


def places_of(corpus: "Corpus", digests: list[str]) -> dict[str, list[PlaceRow]]:
    """The places that hold each source now. A record's `line` is its line or row in the file."""
    places: dict[str, list[PlaceRow]] = {}
    for row in (
        corpus.places(digests).select(["source_sha256", "uri", "record", "line", "offsets_in"]).to_pylist()
    ):
        places.setdefault(row.pop("source_sha256"), []).append(row)
    return places


def name_of(place: PlaceRow) -> str:
    is_unnamed_record = place["record"] is None and place["line"] is not None
    return place_name(place) + (f", line {place['line']}" if is_unnamed_record else "")
