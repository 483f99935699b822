"""Notes where the elements that become nodes start and end. An outline without room notes nothing."""

import numpy as np

from bytecite.columns.texts import Int64s
from bytecite.formats.html.elements import TAG_COUNT, tags
from bytecite.formats.html.names import checksum
from bytecite.formats.nodes import KINDS
from bytecite.kernels.compiler import step

Outline = Int64s
"""A row for each element, in the order of their start tags, after HEADER rows of working state."""

ELEMENT_TAG, ELEMENT_START, ELEMENT_END = range(3)
NO_NODE = -1

# The first row holds the number of rows in use. The next two hold the open link and the open inline code.
_USED, LINK_ROW, CODE_ROW = range(3)
HEADER = 3
_OPEN_NODE, _OPEN_DEPTH = range(2)

_ELEMENTS_OF_KIND = {
    "heading": "h1 h2 h3 h4 h5 h6",
    "paragraph": "p",
    "list": "dir dl menu ol ul",
    "list_item": "dd dt li",
    "quote": "blockquote",
    "table": "table",
    "code": "code listing plaintext pre xmp",
    "link": "a",
}
KIND_OF_TAG = np.full(TAG_COUNT, NO_NODE, np.int64)
for _kind, _names in _ELEMENTS_OF_KIND.items():
    KIND_OF_TAG[tags(_names)] = KINDS.index(_kind)
TABLES_CHECKSUM = checksum(KIND_OF_TAG)


def empty_outline(elements: int) -> Outline:
    return np.empty((HEADER + elements, 3), np.int64)


def noted_elements(outline: Outline) -> Int64s:
    return outline[HEADER : outline[_USED, 0]]


@step
def start_outline(outline: Outline) -> None:
    outline[_USED, 0] = HEADER
    for row in range(LINK_ROW, HEADER):
        outline[row, _OPEN_NODE] = outline[row, _OPEN_DEPTH] = NO_NODE


@step
def is_noting(outline: Outline) -> bool:
    return len(outline) > HEADER


@step
def open_node(outline: Outline, tag: int, start: int) -> int:
    node = int(outline[_USED, 0])
    if node == len(outline) or KIND_OF_TAG[tag] == NO_NODE:
        return NO_NODE
    outline[node, ELEMENT_TAG], outline[node, ELEMENT_START] = tag, start
    outline[_USED, 0] += 1
    return node


@step
def close_node(outline: Outline, node: int, end: int) -> None:
    if node != NO_NODE:
        outline[node, ELEMENT_END] = end


@step
def open_inline_node(outline: Outline, row: int, tag: int, start: int, depth: int) -> None:
    outline[row, _OPEN_NODE], outline[row, _OPEN_DEPTH] = open_node(outline, tag, start), depth


@step
def close_inline_node(outline: Outline, row: int, end: int) -> None:
    close_node(outline, outline[row, _OPEN_NODE], end)
    outline[row, _OPEN_NODE] = outline[row, _OPEN_DEPTH] = NO_NODE


@step
def close_inline_nodes(outline: Outline, depth: int, end: int) -> None:
    """End the link and the inline code that were opened at `depth` or deeper."""
    for row in range(LINK_ROW, HEADER):
        if outline[row, _OPEN_DEPTH] >= depth:
            close_inline_node(outline, row, end)
