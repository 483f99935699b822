"""`bytecite find`: where a quote occurs in a corpus."""

import sys
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bytecite.cli.cite import COUNTED_IN, PlaceRow, name_of, places_of
from bytecite.cli.options import AsJson, CorpusUrl, RecipeId, find_key
from bytecite.cli.output import print_json, safe

if TYPE_CHECKING:
    from bytecite.store.searching import Hit

_DIGITS_SHOWN = 12


class Match(StrEnum):
    EXACT = "exact"
    RETYPED = "retyped"
    LOOSE = "loose"


def find(
    corpus: CorpusUrl,
    quote: Annotated[
        str, typer.Argument(help="The words to find. Put -- before a quote that starts with -.")
    ],
    prefix: Annotated[str, typer.Option(help="Text that must come just before the quote.")] = "",
    suffix: Annotated[str, typer.Option(help="Text that must come just after it.")] = "",
    match: Annotated[
        Match,
        typer.Option(
            help="retyped allows other white space and NFD; loose also quotation marks, dashes and case."
        ),
    ] = Match.RETYPED,
    doc: Annotated[
        str | None, typer.Option(help="Search one document: a digest, a prefix of one, or a URI.")
    ] = None,
    recipe: RecipeId = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Stop after this many matches.")] = None,
    as_json: AsJson = False,
) -> None:
    """List every match for a quote, with its source bytes."""
    from bytecite.store import Corpus, searching

    if not quote.strip():
        raise typer.BadParameter("The quote is blank.", param_hint="QUOTE")
    if recipe and doc is None:
        raise typer.BadParameter("It chooses among the texts of one --doc.", param_hint="--recipe")
    store = Corpus.open(corpus)
    within = None if doc is None else find_key(store, doc, recipe)
    hits = searching.find(
        store, quote, prefix, suffix, match=match.value, within=within, limit=limit and limit + 1
    )
    is_cut_short, hits = len(hits) > len(hits[:limit]), hits[:limit]
    places = places_of(store, list({hit.citation.source_sha256 for hit in hits}))
    matches = [_described(hit, places.get(hit.citation.source_sha256, [])) for hit in hits]
    if as_json:
        print_json({"matches": matches, "truncated": is_cut_short})
        return
    for found in matches:
        _print_match(found)
    total = "1 match" if len(hits) == 1 else f"{len(hits):,} matches"
    print(total + (", and more past --limit." if is_cut_short else "."), file=sys.stderr)


def _described(hit: "Hit", places: list[PlaceRow]) -> dict[str, Any]:
    return {
        "source_sha256": hit.citation.source_sha256,
        "recipe_id": hit.citation.recipe_id,
        "text": hit.text,
        "normalized": hit.citation.normalized,
        "source": hit.original_cover,
        "how": hit.how,
        "places": places,
    }


def _print_match(found: dict[str, Any]) -> None:
    places, span, cover = found["places"], found["normalized"], found["source"]
    name = safe(name_of(places[0])) if places else "(a revision that no place holds now)"
    print(name + (f" and {len(places) - 1:,} more" if len(places) > 1 else ""))
    counted_in = f" of {COUNTED_IN[places[0]['offsets_in']]}" if places else ""
    spans = f"normalized [{span.start}, {span.end})  source [{cover.start}, {cover.end}){counted_in}"
    print(f"  {found['source_sha256'][:_DIGITS_SHOWN]}  {spans}  {found['how']}")
    print(*(f"  | {safe(line)}" for line in found["text"].split("\n")), sep="\n")
