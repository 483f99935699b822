"""Making a citation, resolving it, and finding its passage again in another revision."""

from typing import TYPE_CHECKING, NamedTuple

from bytecite.citations.citation import Citation, Passage, TextQuote, invalid, mismatch
from bytecite.errors import IngestError
from bytecite.spans import NormalizedSpan

if TYPE_CHECKING:
    from bytecite.document import TextDocument

CONTEXT_SCALARS = 32
_CONTEXT_BYTES = 4 * CONTEXT_SCALARS
_NEARBY_BYTES = 1 << 16
"""How far `cite` looks for a second copy, so that citing costs the same in a document of any size."""


class Reanchoring(NamedTuple):
    """`status` is unchanged or moved with one candidate, ambiguous with one or more, or gone with none."""

    status: str
    candidates: list[Citation]


def cite(document: "TextDocument", span: NormalizedSpan, with_quote: bool) -> Citation:
    text, span = document.normalized, NormalizedSpan(*document.check_span(span))
    quoted = (quote_at(text, *span), _is_repeated(text, *span)) if with_quote else (None, False)
    return Citation(document.source_sha256, document.recipe_id, span, *quoted)


def _is_repeated(text: bytes, start: int, end: int) -> bool:
    words = text[start:end]
    is_earlier = text.find(words, max(start - _NEARBY_BYTES, 0), end - 1) >= 0
    return is_earlier or text.find(words, start + 1, end + _NEARBY_BYTES) >= 0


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
    passage = citation.passage(document.normalized_slice(span), document.original_cover_for(span))
    if isinstance(passage, IngestError):
        raise passage
    return passage


def reanchor(document: "TextDocument", citation: Citation) -> Reanchoring:
    """Candidates are the matches that keep the most context. Position never breaks a tie."""
    if (citation.source_sha256, citation.recipe_id) == (document.source_sha256, document.recipe_id):
        resolve(document, citation)
        return Reanchoring("unchanged", [citation])
    if citation.quote is None:
        raise invalid("Re-anchoring needs a quote. Cite the span again in its own revision, with quote=True.")
    in_context, half_in_context, bare = _ever_less_context(citation.quote)
    spans = _occurrences(document, in_context) or _occurrences(document, half_in_context)
    may_be_another_copy = citation.is_repeated and not spans
    spans = spans or _occurrences(document, bare)
    if len(spans) == 1 and not may_be_another_copy:
        status = "unchanged" if spans[0] == citation.normalized else "moved"
    else:
        status = "ambiguous" if spans else "gone"
    return Reanchoring(status, [cite(document, span, with_quote=True) for span in spans])


def _occurrences(document: "TextDocument", quotes: list[TextQuote]) -> list[NormalizedSpan]:
    matches = (document.find_quote(*quote, "retyped" if quote.exact.strip() else "exact") for quote in quotes)
    return sorted({match.normalized for found in matches for match in found})


def _ever_less_context(quote: TextQuote) -> tuple[list[TextQuote], list[TextQuote], list[TextQuote]]:
    """The quote with its context on both sides, on one, and on neither. A word's edge stays a word's edge."""
    from bytecite.citations.quotes import joins_word

    exact, prefix, suffix = quote
    if not exact.strip():
        return [quote], [], []
    before = "" if joins_word(prefix[-1:], exact[0]) else " "
    after = "" if joins_word(exact[-1], suffix[:1]) else " "
    one_sided = [TextQuote(exact, prefix, after)] * bool(prefix.strip())
    one_sided += [TextQuote(exact, before, suffix)] * bool(suffix.strip())
    return [TextQuote(exact, prefix or before, suffix or after)], one_sided, [TextQuote(exact, before, after)]
