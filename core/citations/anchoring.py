"""Making a citation, resolving it, and finding its passage again in another revision."""

from typing import TYPE_CHECKING, NamedTuple

from bytecite.citations.citation import Citation, Passage, TextQuote, invalid, mismatch
from bytecite.spans import NormalizedSpan

if TYPE_CHECKING:
    from bytecite.document import TextDocument

CONTEXT_SCALARS = 32
_CONTEXT_BYTES = 4 * CONTEXT_SCALARS


class Reanchoring(NamedTuple):
    """`status` is unchanged or moved with one candidate, ambiguous with several, or gone with none."""

    status: str
    candidates: list[Citation]
    same_context: bool
    """Whether the text on both sides is also as it was. If not, this may be another copy of the words."""


def cite(document: "TextDocument", span: NormalizedSpan, with_quote: bool) -> Citation:
    span = NormalizedSpan(*document.check_span(span))
    quote = quote_at(document.normalized, *span) if with_quote else None
    return Citation(document.source_sha256, document.recipe_id, span, quote)


def quote_at(text: bytes, start: int, end: int) -> TextQuote:
    before = text[max(start - _CONTEXT_BYTES, 0) : start].decode(errors="ignore")
    after = text[end : end + _CONTEXT_BYTES].decode(errors="ignore")
    return TextQuote(text[start:end].decode(), before[-CONTEXT_SCALARS:], after[:CONTEXT_SCALARS])


def check_identity(document: "TextDocument", source_sha256: str, recipe_id: str) -> None:
    if source_sha256 != document.source_sha256:
        raise mismatch("The citation is of other source bytes. To look for its passage here, re-anchor it.")
    if recipe_id != document.recipe_id:
        raise mismatch(
            "The citation is of another recipe's text. To look for its passage here, re-anchor it."
        )


def resolve(document: "TextDocument", citation: Citation) -> Passage:
    check_identity(document, citation.source_sha256, citation.recipe_id)
    span = citation.normalized
    text = document.normalized_slice(span)
    citation.check_quote(text)
    return Passage(text, span, document.original_cover_for(span))


def reanchor(document: "TextDocument", citation: Citation) -> Reanchoring:
    """Candidates are the matches that keep the most context. Position never breaks a tie."""
    if (citation.source_sha256, citation.recipe_id) == (document.source_sha256, document.recipe_id):
        resolve(document, citation)
        return Reanchoring("unchanged", [citation], True)
    if citation.quote is None:
        raise invalid("Re-anchoring needs a quote. Cite the span again in its own revision, with quote=True.")
    spans = _occurrences(document, citation.quote)
    same_context = bool(spans)
    for weaker in _weaker_quotes(citation.quote):
        spans = spans or sorted({span for quote in weaker for span in _occurrences(document, quote)})
    if len(spans) == 1:
        status = "unchanged" if spans[0] == citation.normalized else "moved"
    else:
        status = "ambiguous" if spans else "gone"
    return Reanchoring(status, [cite(document, span, with_quote=True) for span in spans], same_context)


def _occurrences(document: "TextDocument", quote: TextQuote) -> list[NormalizedSpan]:
    match = "retyped" if quote.exact.strip() else "exact"
    return [found.normalized for found in document.find_quote(*quote, match=match)]


def _weaker_quotes(quote: TextQuote) -> tuple[list[TextQuote], list[TextQuote]]:
    """The quote with its context on one side, then on neither. A word's edge stays a word's edge."""
    from bytecite.citations.quotes import joins_word

    exact, prefix, suffix = quote
    if not exact.strip():
        return [], []
    before = "" if joins_word(prefix[-1:], exact[0]) else " "
    after = "" if joins_word(exact[-1], suffix[:1]) else " "
    one_sided = [TextQuote(exact, prefix, after)] * bool(prefix.strip())
    one_sided += [TextQuote(exact, before, suffix)] * bool(suffix.strip())
    return one_sided, [TextQuote(exact, before, after)]
