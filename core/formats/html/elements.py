"""Elements as small numbers, and their traits from elements.txt."""

from importlib.resources import files

import numpy as np

from bytecite.columns.texts import Bytes
from bytecite.formats.html.names import checksum, find_name, name_table
from bytecite.kernels.compiler import step

# How strongly an element separates its text from what lies around it. These fill the low bits of its traits.
NO_BREAK, SPACE, CELL, LINE, PARAGRAPH = range(5)
BREAK_BITS = 7

TRACKED = 1 << 3  # goes on the stack of open elements; inline elements cannot close those, and stay off
CLOSES_P = 1 << 4
TABLE_PART = 1 << 5  # means nothing outside a table
SCOPE = 1 << 6  # end tags inside it do not reach elements outside it
PASSES_ITEMS = 1 << 7  # a new list item closes an open one through it
LIST = 1 << 8
HIDDEN = 1 << 9
RAW = 1 << 10  # holds no tags
LITERAL = 1 << 11  # holds no character references
PREFORMATTED = 1 << 12
SKIPS_LINE_END = 1 << 13  # a line end just after the start tag is not text
FOREIGN = 1 << 14  # holds SVG or MathML
LEAVES_FOREIGN = 1 << 15
HOLDS_HTML = 1 << 16  # in SVG or MathML
FOREIGN_LABEL = 1 << 17  # a piece of text in a drawing
INLINE_NODE = 1 << 18
BOOLEAN = 1 << 19

_TRAIT_NAMED = {
    "known": 0,
    "cell": CELL,
    "line": LINE,
    "paragraph": PARAGRAPH,
    "tracked": TRACKED,
    "closes_p": CLOSES_P,
    "table_part": TABLE_PART,
    "scope": SCOPE,
    "passes_items": PASSES_ITEMS,
    "list": LIST,
    "hidden": HIDDEN,
    "raw": RAW,
    "literal": LITERAL,
    "preformatted": PREFORMATTED,
    "skips_line_end": SKIPS_LINE_END,
    "foreign": FOREIGN,
    "leaves_foreign": LEAVES_FOREIGN,
    "holds_html": HOLDS_HTML,
    "foreign_label": FOREIGN_LABEL,
    "inline_node": INLINE_NODE,
    "boolean": BOOLEAN,
}


def _read_traits() -> dict[str, int]:
    traits: dict[str, int] = {}
    for line in files(__package__).joinpath("elements.txt").read_text("ascii").splitlines():
        labels, _, names = line.partition("#")[0].partition(":")
        for name in names.split():
            traits[name] = traits.get(name, 0) | sum(_TRAIT_NAMED[label] for label in labels.split())
    return dict(sorted(traits.items()))


_TRAITS_BY_NAME = _read_traits()
_NAMES = name_table(list(_TRAITS_BY_NAME))
_TRAITS = np.array([0, *_TRAITS_BY_NAME.values()], np.int64)
TABLES_CHECKSUM = checksum(_NAMES, _TRAITS)

TAGS = {name: tag for tag, name in enumerate(_TRAITS_BY_NAME, 1)}
"""Tags are numbered in alphabetical order, so `h1` to `h6` are neighbours."""
TAG_COUNT = len(_TRAITS)


def tags(names: str) -> list[int]:
    return [TAGS[name] for name in names.split()]


@step
def tag_named(data: Bytes, start: int, end: int) -> int:
    return find_name(_NAMES, data, start, end - start, True)


@step
def traits_of(tag: int) -> int:
    return int(_TRAITS[np.uint64(tag)])
