"""A document as lines for a terminal, each with its offsets, block and languages."""

import itertools
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator

import typer

from bytecite.cli.output import safe
from bytecite.document import TextDocument
from bytecite.layout import CONTENT_END, FIRST_LINE, TextLine
from bytecite.maps.offset_map import NORMALIZED_END, NORMALIZED_START, WHOLE, WIDTH
from bytecite.spans import NormalizedSpan

_LINES_AROUND_SPAN = 2
_LEGEND = "text and source are each line's first byte; ~ marks a line with a rewrite, > one in the span"


def listing(document: TextDocument, name: str, span: NormalizedSpan | None) -> Iterator[str]:
    """All the lines, or those around `span`. Styles are escapes, which `typer.echo` drops off a terminal."""
    recipe, line_ends = document.recipe, document.line_rows[CONTENT_END].data
    yield typer.style(safe(name), bold=True)
    yield f"sha256 {document.source_sha256}, recipe {recipe.id[:12]} ({recipe.format}, {recipe.encoding})"
    yield typer.style(_LEGEND, dim=True) + "\n"
    width = max(len(str(max(document.original_bytes, document.normalized_bytes))), len("source"))
    columns = f"{{:>{width}}} {{:>{width}}} {{:>{width}}} {{:>5}} {{:<8}} {{:<2}}"
    yield typer.style(columns.format("line", "text", "source", "block", "language", "").rstrip(), bold=True)
    blocks = {first: number for number, first in enumerate(document.block_rows[FIRST_LINE].tolist(), 1)}
    languages: dict[int, dict[str, None]] = defaultdict(dict)
    for found in document.language_observations:
        for index in _lines_under(line_ends, found.normalized):
            languages[index + 1][str(found.label)] = None
    chosen = _lines_under(line_ends, span) if span else range(0)
    near = slice(max(chosen.start - _LINES_AROUND_SPAN, 0), chosen.stop + _LINES_AROUND_SPAN)
    rewrites = _Rewrites(document)
    for line in document.lines[near] if span else document.lines:
        marks = "~" * rewrites.touch(line.content.start, line.content.end + 1) + ">" * (
            line.number - 1 in chosen
        )
        about = line.number, line.content.start, line.original_cover.start, blocks.get(line.number, "")
        margin = columns.format(*about, ",".join(languages.get(line.number, ())), marks)
        yield typer.style(margin + "│ ", dim=True) + _styled(document.normalized, line, rewrites, span)


def _lines_under(line_ends: memoryview, span: NormalizedSpan) -> range:
    return range(bisect_left(line_ends, span.start), bisect_left(line_ends, span.end - 1) + 1)


class _Rewrites:
    def __init__(self, document: TextDocument) -> None:
        rows = document.segment_rows[:, document.segment_rows[WIDTH] == WHOLE]
        self._starts, self._ends = rows[NORMALIZED_START].tolist(), rows[NORMALIZED_END].tolist()

    def within(self, start: int, end: int) -> slice:
        return slice(bisect_right(self._ends, start), bisect_left(self._starts, end))

    def touch(self, start: int, end: int) -> bool:
        found = self.within(start, end)
        return bool(found.start < found.stop)

    def edges(self, start: int, end: int) -> list[int]:
        found = self.within(start, end)
        return [*self._starts[found], *self._ends[found]]


def _styled(text: bytes, line: TextLine, rewrites: _Rewrites, span: NormalizedSpan | None) -> str:
    start, end = line.content
    cuts = sorted(
        {start, end, *(cut for cut in (*rewrites.edges(start, end), *(span or ())) if start < cut < end)}
    )
    pieces = []
    for first, stop in itertools.pairwise(cuts):
        piece = safe(text[first:stop].decode(), keep="\t")
        if rewrites.touch(first, stop):
            piece = typer.style(piece, fg="yellow")
        pieces.append(typer.style(piece, reverse=True) if span and span.start <= first < span.end else piece)
    return "".join(pieces)
