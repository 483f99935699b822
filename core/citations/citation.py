"""A citation as a value that can be stored, and what it resolves to."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from bytecite.errors import Code, IngestError
from bytecite.spans import NormalizedSpan, SourceSpan

_DIGEST = re.compile("[0-9a-f]{64}")
_LAST_OFFSET = 2**31 - 1


class TextQuote(NamedTuple):
    """The cited text, and the text just before and after it."""

    exact: str
    prefix: str = ""
    suffix: str = ""


class Passage(NamedTuple):
    """What a citation points to."""

    text: str
    normalized: NormalizedSpan
    original_cover: SourceSpan


class QuoteMatch(NamedTuple):
    """`how` is the strictest kind of match, of exact, retyped and loose, under which the quote is `text`."""

    text: str
    normalized: NormalizedSpan
    original_cover: SourceSpan
    how: str


@dataclass(frozen=True, slots=True, repr=False)
class Citation:
    """A span of the text that one recipe made of one source. Only `quote` holds content, for re-anchoring."""

    source_sha256: str
    recipe_id: str
    normalized: NormalizedSpan
    quote: TextQuote | None = None
    is_repeated: bool = False
    """Whether the quote also stood elsewhere nearby, so that finding it without its context proves little."""

    def __post_init__(self) -> None:
        if not all(
            isinstance(id, str) and _DIGEST.fullmatch(id) for id in (self.source_sha256, self.recipe_id)
        ):
            raise invalid("source_sha256 and recipe_id are each 64 lowercase hexadecimal digits.")
        span = self.normalized
        is_typed = isinstance(span, NormalizedSpan) and type(span.start) is type(span.end) is int
        if not (is_typed and 0 <= span.start < span.end <= _LAST_OFFSET):
            raise invalid("normalized is a nonempty NormalizedSpan of two integers.")
        if self.quote is not None:
            check_text_quote(self.quote)

    def __repr__(self) -> str:
        return f"<Citation {self.source_sha256[:12]} [{self.normalized.start}, {self.normalized.end})>"

    def to_json(self) -> str:
        value = {
            "source_sha256": self.source_sha256,
            "recipe_id": self.recipe_id,
            "normalized": self.normalized,
        }
        return json.dumps(
            value | ({"quote": self.quote._asdict(), "is_repeated": self.is_repeated} if self.quote else {})
        )

    @classmethod
    def from_json(cls, value: str | bytes | Mapping[str, Any]) -> "Citation":
        """Read what `to_json` or `bytecite cite --json` wrote, parsed or not. Other keys are ignored."""
        match parsed_json(value):
            case {"source_sha256": digest, "recipe_id": recipe_id, "normalized": [start, end], **others}:
                quote = None if others.get("quote") is None else text_quote(others["quote"])
                return cls(
                    digest, recipe_id, NormalizedSpan(start, end), quote, bool(others.get("is_repeated"))
                )
        raise invalid("A citation is a JSON object with source_sha256, recipe_id and normalized, a pair.")

    def passage(self, text: str, cover: SourceSpan) -> Passage | IngestError:
        """The passage with the text that is at the span, or an error if the citation quotes other text."""
        if self.quote and self.quote.exact != text:
            return mismatch("The text at the citation's span is not its quote.")
        return Passage(text, self.normalized, cover)


def parsed_json(value: Any) -> Any:
    if not isinstance(value, str | bytes):
        return value
    with suppress(ValueError, RecursionError):  # the parser's own error would carry the content
        return json.loads(value)
    raise invalid("It is not valid JSON.")


def text_quote(value: Any) -> TextQuote:
    """Read a JSON object with `exact`, and perhaps `prefix` and `suffix`."""
    members = value if isinstance(value, Mapping) else {}
    return check_text_quote(TextQuote(*(members.get(name) or "" for name in TextQuote._fields)))


def check_text_quote(quote: TextQuote) -> TextQuote:
    if not (isinstance(quote, TextQuote) and all(isinstance(part, str) for part in quote) and quote.exact):
        raise invalid("A quote has three strings: exact, which is not empty, prefix and suffix.")
    return quote


def invalid(message: str) -> IngestError:
    return IngestError(Code.INVALID_CITATION, message)


def mismatch(message: str) -> IngestError:
    return IngestError(Code.CITATION_MISMATCH, message)
