"""The nodes of a parsed document, as values and as the rows that parsers give."""

from typing import NamedTuple

from bytecite.columns.texts import Int32s
from bytecite.spans import NormalizedSpan, SourceSpan

KINDS = (
    "heading",
    "paragraph",
    "list",
    "list_item",
    "quote",
    "table",
    "code",
    "link",
    "front_matter",
    "function",
    "class",
    "comment",
    "string",
)

# The fields of a table of nodes. KIND indexes KINDS; START and END are normalized offsets.
KIND, PARENT, LEVEL, START, END, RECOVERED = range(6)
NODE_FIELDS = 6
NO_PARENT = -1

MAX_DEPTH = 256
MAX_NODES = 500_000


class Parsed(NamedTuple):
    """One document's nodes in document order, none of them empty, and what the parser had to say."""

    nodes: Int32s
    warnings: tuple[str, ...] = ()


class Node(NamedTuple):
    """A heading, function or the like. `order` is its index in `doc.nodes`, and `parent` is its parent's."""

    kind: str
    order: int
    parent: int | None
    level: int | None
    normalized: NormalizedSpan
    original_cover: SourceSpan
    parser_release: str
    warnings: tuple[str, ...]
