"""Headings, paragraphs, lists, tables, code and links, as ranges of a page's normalized text."""

import numpy as np

from bytecite.boundary.clusters import cluster_around, find_clusters
from bytecite.columns.rows import Rows
from bytecite.columns.texts import Bytes, Int32s, Int64s, Texts
from bytecite.formats.html.characters import BLANK, LESS
from bytecite.formats.html.elements import TAGS
from bytecite.formats.html.outline import ELEMENT_START, KIND_OF_TAG, empty_outline, noted_elements
from bytecite.formats.html.text import visible_text
from bytecite.formats.nesting import NotParsed, nest, no_nodes, too_many_nodes
from bytecite.formats.nodes import KINDS, MAX_NODES, Parsed
from bytecite.kernels.compiler import kernel
from bytecite.maps.builder import Mapped
from bytecite.maps.offset_map import NORMALIZED_END, SOURCE_END, SOURCE_START, OffsetMap

_HEADING = KINDS.index("heading")


def html_nodes(decoded: Texts, to_source: Rows | None, normalized: Mapped) -> list[Parsed]:
    """Each page's nodes. `decoded` is what `visible_text` read, and both maps lead to the source."""
    outline = empty_outline(int(np.count_nonzero(decoded.data == LESS)))
    visible_text(decoded, outline)
    elements = noted_elements(outline)
    firsts = elements[:, ELEMENT_START].searchsorted(decoded.offsets)
    edges = find_clusters(normalized.texts).edges
    pages = []
    for row in range(decoded.size):
        tags, starts, ends = elements[firsts[row] : firsts[row + 1]].T
        starts, ends = starts - decoded.offsets[row], ends - decoded.offsets[row]
        if to_source is not None:
            starts, ends = OffsetMap(to_source.document(row)).covers(starts, ends)
        pages.append(_nodes_of_page(tags, starts, ends, normalized, edges, row))
    return pages


def _nodes_of_page(
    tags: Int64s, starts: Int64s, ends: Int64s, normalized: Mapped, edges: Int64s, row: int
) -> Parsed:
    text = normalized.texts.document(row)
    spans = _trimmed(
        np.frombuffer(text, np.uint8), *_text_between(normalized.maps.document(row), starts, ends)
    )
    has_text = spans[0] < spans[1]
    tags, spans = tags[has_text], np.ascontiguousarray(spans[:, has_text])
    if len(tags) > MAX_NODES:
        return no_nodes(too_many_nodes())
    _widen_to_clusters(spans, edges, normalized.texts.offsets.item(row))
    kinds = KIND_OF_TAG[tags]
    levels = np.where(kinds == _HEADING, tags - TAGS["h1"] + 1, 0)
    # The longer comes first, which puts the link of `<a><h2>one</a> two</h2>` inside its heading.
    order = np.lexsort((-spans[1], spans[0]))
    starts, ends, kinds, levels = np.vstack((spans, kinds, levels))[:, order].tolist()
    try:
        return Parsed(nest(zip(starts, ends, kinds, levels, [False] * len(order), strict=True), text))
    except NotParsed as refusal:
        return no_nodes(refusal)


def _text_between(segments: Int32s, starts: Int64s, ends: Int64s) -> tuple[Int64s, Int64s]:
    """The text that came from source ranges. These start and end at tags, which no copy or run spans."""
    first = segments[SOURCE_END].searchsorted(starts, "right")
    past_last = segments[SOURCE_START].searchsorted(ends, "left")
    segment_edges = np.append(0, segments[NORMALIZED_END])
    return segment_edges[first], segment_edges[past_last]


def _trimmed(text: Bytes, starts: Int64s, ends: Int64s) -> Int64s:
    """Move the edges inwards past white space, by search: nested nodes may share a long stretch of it."""
    word_edges = np.flatnonzero(np.diff(text > BLANK, prepend=False, append=False))
    word_starts, word_ends = np.append(word_edges[::2], len(text)), np.append(0, word_edges[1::2])
    starts = np.maximum(starts, word_starts[word_ends[1:].searchsorted(starts, "right")])
    return np.array((starts, np.minimum(ends, word_ends[word_starts[:-1].searchsorted(ends, "left")])))


@kernel
def _widen_to_clusters(spans: Int64s, edges: Int64s, base: int) -> None:
    for span in range(spans.shape[1]):
        spans[0, span] = cluster_around(edges, base + spans[0, span])[0] - base
        spans[1, span] = cluster_around(edges, base + spans[1, span] - 1)[1] - base
