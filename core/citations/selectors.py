"""Citations as targets of W3C Web Annotations, and back."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from bytecite.citations.anchoring import check_identity, cite, quote_at
from bytecite.citations.citation import Citation, TextQuote, invalid, mismatch, parsed_json, text_quote
from bytecite.spans import NormalizedSpan, SourceSpan

if TYPE_CHECKING:
    from bytecite.document import TextDocument

SOURCE_PREFIX = "urn:sha256:"
RECIPE_KEY = "urn:bytecite:recipe_id"

_QUOTE, _TEXT_POSITION, _DATA_POSITION = "TextQuoteSelector", "TextPositionSelector", "DataPositionSelector"
_KINDS = (_QUOTE, _TEXT_POSITION, _DATA_POSITION)

Selector = Mapping[str, Any]


def to_selectors(document: "TextDocument", citation: Citation) -> dict[str, Any]:
    """A text position counts scalars of the normalized text, and a data position bytes of the source."""
    _, span, cover = document.resolve(citation)
    start, end = document.convert(*span, "byte", "scalar")
    quote = [{"type": _QUOTE, **quote_at(document.normalized, *span)._asdict()}] if citation.quote else []
    positions = [
        {"type": _TEXT_POSITION, "start": start, "end": end},
        {"type": _DATA_POSITION, "start": cover.start, "end": cover.end},
    ]
    return {
        "type": "SpecificResource",
        "source": SOURCE_PREFIX + citation.source_sha256,
        RECIPE_KEY: citation.recipe_id,
        "selector": [*quote, *positions],
    }


def from_selectors(document: "TextDocument", value: Any) -> Citation:
    """The one span on which all the selectors agree."""
    selectors = _selectors_in(document, parsed_json(value))
    quotes = [text_quote(selector) for selector in selectors if selector["type"] == _QUOTE]
    ranges = {kind: [_range(one) for one in selectors if one["type"] == kind] for kind in _KINDS[1:]}
    covers = [SourceSpan(*pair) for pair in ranges[_DATA_POSITION]]
    # A cover cannot tell apart the spans inside one cluster, so it decides only where nothing else does.
    spans = {NormalizedSpan(*document.convert(*pair, "scalar", "byte")) for pair in ranges[_TEXT_POSITION]}
    if len(spans) > 1:
        raise mismatch("The text positions disagree.")
    for quote in quotes:
        quoted = _quoted_spans(document, quote, spans)
        spans = spans & quoted if spans else quoted
        if not spans:
            raise mismatch("The quote is not in this document, or not at the given position.")
    for cover in covers:
        under = document.normalized_span_for(cover)
        spans = {span for span in spans or filter(None, [under]) if _agree(document, span, cover, under)}
        if not spans:
            raise mismatch("The data position holds no text, or other text than the other selectors.")
    if len(spans) > 1:
        raise mismatch(f"The quote occurs {len(spans)} times. Add a prefix, a suffix or a position.")
    return cite(document, spans.pop(), with_quote=bool(quotes))


def _quoted_spans(
    document: "TextDocument", quote: TextQuote, expected: set[NormalizedSpan]
) -> set[NormalizedSpan]:
    """A quote that is plainly at the expected span needs no search."""
    plain = {span for span in expected if quote_at(document.normalized, *span) == quote}
    return plain or {found.normalized for found in document.find_quote(*quote)}


def _agree(
    document: "TextDocument", span: NormalizedSpan, cover: SourceSpan, under: NormalizedSpan | None
) -> bool:
    return span == under or document.original_cover_for(span) == cover


def _selectors_in(document: "TextDocument", value: Any) -> list[Selector]:
    """Unwrap an annotation, a target or a list. What a target says of its source and recipe must hold."""
    if isinstance(value, Mapping) and "target" in value:
        value = _only(value["target"])
    if isinstance(value, Mapping) and "selector" in value:
        source = str(value.get("source"))
        digest = (
            source.removeprefix(SOURCE_PREFIX) if source.startswith(SOURCE_PREFIX) else document.source_sha256
        )
        check_identity(document, digest, value.get(RECIPE_KEY, document.recipe_id))
        value = value["selector"]
    listed = value if isinstance(value, list | tuple) else [value]
    selectors = [one for one in listed if isinstance(one, Mapping) and one.get("type") in _KINDS]
    if not selectors:
        raise invalid(f"It has none of {', '.join(_KINDS)}.")
    if any("refinedBy" in selector for selector in selectors):
        raise invalid("A selector with refinedBy is not supported. Give the refined range itself.")
    return selectors


def _only(targets: Any) -> Any:
    if isinstance(targets, list) and len(targets) != 1:
        raise invalid(f"The annotation has {len(targets)} targets. Give one of them at a time.")
    return targets[0] if isinstance(targets, list) else targets


def _range(selector: Selector) -> tuple[int, int]:
    start, end = selector.get("start"), selector.get("end")
    if type(start) is not int or type(end) is not int:
        raise invalid(f"A {selector['type']} has the integers start and end.")
    return start, end
