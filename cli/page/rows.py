"""Rows that pair a text with its source, in pages that a browser lays out quickly."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bytecite.citations.marks import is_inside_scalar
from bytecite.citations.source_side import normalized_range
from bytecite.columns.texts import Int64s
from bytecite.document import TextDocument
from bytecite.layout import CONTENT_END
from bytecite.recipe import UTF8

_ROW_TEXT_BYTES = 1024
_ROW_SOURCE_BYTES = 4 * _ROW_TEXT_BYTES  # a row of text in UTF-32, and a multiple of every code unit
_PAGE_BYTES = 48_000
_ROW_COST_BYTES = 120


class PageRows(NamedTuple):
    """Row `i` is `text[i]` to `text[i + 1]` beside `source[i]` to `source[i + 1]`. Rows tile both."""

    text: Int64s
    source: Int64s
    pages: Int64s
    """Page `i` is the rows from `pages[i]` to `pages[i + 1]`."""


def line_starts(document: TextDocument) -> Int64s:
    return np.append(0, document.line_rows[CONTENT_END, :-1] + 1)


def page_rows(document: TextDocument) -> PageRows:
    """A row is a line, or a piece of a long one."""
    text = np.append(line_starts(document), len(document.normalized))
    text = np.union1d(text, np.fromiter(_cuts_in_long_lines(document, text), np.int64))
    source = np.concatenate([[0], _source_cuts(document, text[1:-1]), [len(document.source)]])
    cuts = list(_cuts_in_long_sources(document, source))
    under = [normalized_range(document.offset_map, cut, cut + 1)[0] for cut in cuts]
    under = [document.clusters.widen(start, start)[0] for start in under]
    text, source = (np.sort(np.append(*both)).astype(np.int64) for both in ((text, under), (source, cuts)))
    page_of_row = (text + source + np.arange(len(text)) * _ROW_COST_BYTES)[:-1] // _PAGE_BYTES
    return PageRows(text, source, np.append(np.unique(page_of_row, return_index=True)[1], len(text) - 1))


def _source_cuts(document: TextDocument, cuts: Int64s) -> Int64s:
    """Bytes that were dropped at a cut stay with the row before, as far as the end of their line."""
    next_start, last_end = document.offset_map.covers(cuts, cuts)  # a start leans right, and an end left
    lines = np.append(document.source_text.line_starts, len(document.source))
    next_line = lines[lines.searchsorted(last_end)]
    return np.where(next_line <= next_start, next_line, last_end)


def _cuts_in_long_lines(document: TextDocument, edges: Int64s) -> Iterator[int]:
    text = document.normalized
    for start, end in _longer_than(edges, _ROW_TEXT_BYTES):
        while end - start > _ROW_TEXT_BYTES:
            limit = start + _ROW_TEXT_BYTES
            cut = text.rfind(b" ", start + _ROW_TEXT_BYTES // 2, limit) + 1 or _scalar_start(text, limit)
            start = document.clusters.widen(cut, cut)[1]
            yield start


def _cuts_in_long_sources(document: TextDocument, edges: Int64s) -> Iterator[int]:
    for start, end in _longer_than(edges, _ROW_SOURCE_BYTES):
        for cut in range(start + _ROW_SOURCE_BYTES, end, _ROW_SOURCE_BYTES):
            is_utf8 = document.recipe.encoding == UTF8
            yield _scalar_start(document.source, cut) if is_utf8 else cut


def _longer_than(edges: Int64s, most: int) -> Iterator[tuple[int, int]]:
    rows = np.flatnonzero(np.diff(edges) > most)
    return zip(edges[rows].tolist(), edges[rows + 1].tolist(), strict=True)


def _scalar_start(text: bytes, offset: int) -> int:
    while is_inside_scalar(text, offset):
        offset -= 1
    return offset
