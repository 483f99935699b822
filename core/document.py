"""One normalized document, and the way back to its source."""

import hashlib
import operator
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from bytecite.boundary.graphemes import Graphemes
from bytecite.citations import anchoring, selectors
from bytecite.citations.citation import Citation, Passage, QuoteMatch
from bytecite.citations.source_side import SourcePosition, SourceText, normalized_range
from bytecite.citations.units import Units, checked_span
from bytecite.columns.texts import Int32s
from bytecite.counts import Counts
from bytecite.formats.nodes import Node, Parsed
from bytecite.identity import id_of
from bytecite.language.observations import LanguageObservation
from bytecite.layout import Blocks, Lines
from bytecite.maps.offset_map import OffsetMap
from bytecite.policy import TextIngestPolicy
from bytecite.recipe import Recipe, derivation_template
from bytecite.spans import NormalizedSpan, SourceSpan

if TYPE_CHECKING:
    from bytecite.chunks.values import Chunk, Token
    from bytecite.citations.quotes import QuoteFinder
    from bytecite.security.observations import SecurityObservation


class Place(NamedTuple):
    """Where a source was seen. `offsets_in` says what its offsets count: file, inflated, field or message."""

    uri: str
    record: str | None = None
    line: int | None = None
    offsets_in: str = "file"
    fields: dict[str, str | None] | None = None

    @property
    def name(self) -> str:
        """The URI, and for a record `#` and its id."""
        return self.uri if self.record is None else f"{self.uri}#{self.record}"


class Residue(NamedTuple):
    """Stands for a source that has not been rebuilt yet."""

    data: bytes


def _count(name: str) -> Any:
    return property(operator.attrgetter(f"counts.{name}"))


@dataclass(frozen=True, eq=False, repr=False)
class TextDocument:
    """Normalized text with its map, lines and blocks. Get one from `ingest` or `Corpus.document`.

    Only its language observations can change.
    """

    normalized: bytes
    source_sha256: str
    recipe: Recipe
    policy: TextIngestPolicy
    counts: Counts
    segment_rows: Int32s
    line_rows: Int32s
    block_rows: Int32s
    origin: bytes | Residue
    parsed: tuple[Parsed, str] | None = None
    """Nodes that were found earlier, and their parser's release."""
    place: Place | None = None
    """Where a pipeline read the source."""
    observations: list[LanguageObservation] = field(default_factory=list)
    carried: dict[str, Any] = field(default_factory=dict)
    """What else a pipeline's stages found, on its way from `ToDocuments` to `FromDocuments`."""

    original_bytes = _count("original_bytes")
    decoded_bytes = _count("decoded_bytes")
    normalized_bytes = _count("normalized_bytes")
    scalars = _count("scalars")
    graphemes = _count("graphemes")
    crlf_rewrites = _count("crlf_rewrites")
    bare_cr_rewrites = _count("bare_cr_rewrites")
    nfc_changed = _count("nfc_changed")
    had_utf8_bom = _count("had_utf8_bom")

    def __repr__(self) -> str:
        return f"<TextDocument {self.source_sha256[:12]}, {len(self.normalized)} bytes>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TextDocument) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __reduce__(self) -> tuple[Any, ...]:
        return TextDocument, tuple(getattr(self, member.name) for member in fields(self))

    @property
    def _identity(self) -> tuple[str, str]:
        return self.source_sha256, self.recipe_id

    @cached_property
    def text(self) -> str:
        return self.normalized.decode()

    @cached_property
    def source(self) -> bytes:
        """The original bytes."""
        if isinstance(self.origin, Residue):
            return self.offset_map.rebuild(self.normalized, self.origin.data)
        return self.origin

    @cached_property
    def normalized_sha256(self) -> str:
        return hashlib.sha256(self.normalized).hexdigest()

    @property
    def recipe_id(self) -> str:
        return self.recipe.id

    @property
    def derivation_id(self) -> str:
        before, between, after = derivation_template(self.recipe_id, self.policy)
        return id_of(before + self.normalized_sha256 + between + self.source_sha256 + after)

    @cached_property
    def offset_map(self) -> OffsetMap:
        return OffsetMap(self.segment_rows)

    @cached_property
    def clusters(self) -> Graphemes:
        return Graphemes(self.normalized)

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.line_rows, self.offset_map, len(self.normalized))

    @cached_property
    def blocks(self) -> Blocks:
        return Blocks(self.block_rows)

    def check_span(self, span: NormalizedSpan) -> tuple[int, int]:
        """Return a span's ends, or raise `InvalidNormalizedSpan`."""
        return checked_span(self.normalized, span)

    def normalized_slice(self, span: NormalizedSpan) -> str:
        start, end = self.check_span(span)
        return self.normalized[start:end].decode()

    def original_cover_for(self, span: NormalizedSpan) -> SourceSpan:
        """The source bytes of a span, widened to whole grapheme clusters."""
        return SourceSpan(*self.offset_map.cover(*self.clusters.widen(*self.check_span(span))))

    def covers(self, starts: Int32s, ends: Int32s) -> list[SourceSpan]:
        """`original_cover_for` over arrays of valid spans."""
        return SourceSpan.many(*self.offset_map.covers(*self.clusters.widen_all(starts, ends)))

    def normalized_span_for(self, span: SourceSpan) -> NormalizedSpan | None:
        """The whole clusters that came from some source bytes, or None if all of those were dropped."""
        start, end = normalized_range(self.offset_map, *self.source_text.checked_span(span))
        return NormalizedSpan(*self.clusters.widen(start, end)) if start < end else None

    def source_position(self, offset: int) -> SourcePosition:
        """The line and column of a source offset, both from 1."""
        return self.source_text.position(offset)

    def convert(self, start: int, end: int, from_unit: str, to_unit: str) -> tuple[int, int]:
        """Count a range of the text in another unit: "byte", "scalar", "utf16" or "grapheme"."""
        return self._units.convert(start, end, from_unit, to_unit)

    def find_quote(
        self, exact: str, prefix: str = "", suffix: str = "", match: str = "retyped"
    ) -> list[QuoteMatch]:
        """Every match, in order. "retyped" allows other white space and NFD, and "loose" also other
        quotation marks, dashes and letter case. "exact" allows nothing."""
        matches = []
        for start, end, how in self._quote_finder.find(exact, prefix, suffix, match):
            text, span = self.normalized[start:end].decode(), NormalizedSpan(start, end)
            matches.append(QuoteMatch(text, span, self.original_cover_for(span), how))
        return matches

    def cite(self, span: NormalizedSpan, *, quote: bool = True) -> Citation:
        """A citation of a span. Without its quote it holds no content, and cannot be re-anchored."""
        return anchoring.cite(self, span, quote)

    def resolve(self, citation: Citation) -> Passage:
        """What a citation points to, or `CitationMismatch` if it is of other bytes or another recipe."""
        return anchoring.resolve(self, citation)

    def reanchor(self, citation: Citation) -> anchoring.Reanchoring:
        """Look in this revision for the passage that a citation of another revision points to."""
        return anchoring.reanchor(self, citation)

    def to_selectors(self, citation: Citation) -> dict[str, Any]:
        """A citation as the target of a W3C Web Annotation."""
        return selectors.to_selectors(self, citation)

    def from_selectors(self, value: Any) -> Citation:
        """The citation that a W3C annotation, a target, a selector or a list of selectors stands for."""
        return selectors.from_selectors(self, value)

    @cached_property
    def source_text(self) -> SourceText:
        return SourceText(self.source, self.recipe.encoding)

    @cached_property
    def _units(self) -> Units:
        return Units(self.normalized)

    @cached_property
    def _quote_finder(self) -> "QuoteFinder":
        from bytecite.citations.quotes import QuoteFinder

        return QuoteFinder(self.normalized)

    @property
    def language_observations(self) -> Sequence[LanguageObservation]:
        return tuple(self.observations)

    def add_language_observation(self, observation: LanguageObservation) -> None:
        """Keep a valid observation, whatever the others say."""
        self.check_span(observation.normalized)
        observation.validate()
        self.observations.append(observation)

    @cached_property
    def parse(self) -> tuple[Parsed, str]:
        """The rows behind `nodes`, and their parser's release."""
        if self.parsed:
            return self.parsed
        from bytecite.extraction import parse_document

        return parse_document(self)

    @cached_property
    def nodes(self) -> Sequence[Node]:
        """Headings, functions and the like, flat and in document order. Plain text has none."""
        from bytecite.formats.node_values import nodes_of

        return nodes_of(self)

    @property
    def warnings(self) -> Sequence[str]:
        """What the parser behind `nodes` had to say."""
        return self.parse[0].warnings

    def sentences(self, language: str | None = None) -> list[NormalizedSpan]:
        """Split by the rules of `language`, or of the language that the detector finds in each range."""
        from bytecite.sentences.splitting import sentences_of

        return sentences_of(self, language)

    def security_observations(self) -> "list[SecurityObservation]":
        """Ranges that may deceive a reader, a terminal or a model. The text keeps them."""
        from bytecite.security.scan import security_observations_of

        return security_observations_of(self)

    def chunks(self, tokenizer: Any = None, max_tokens: int | None = None, overlap: int = 0) -> "list[Chunk]":
        """Cut the text into pieces of at most `max_tokens`, special tokens included."""
        from bytecite.chunks.chunking import chunks_of

        return chunks_of(self, tokenizer, max_tokens, overlap)

    def tokens(self, tokenizer: Any) -> "list[Token]":
        """Each token's id, normalized span and source cover."""
        from bytecite.chunks.tokens import tokens_of

        return tokens_of(self, tokenizer)
