"""The stack of open elements. Each entry knows its surroundings, so that no question walks the stack."""

from typing import NamedTuple

import numpy as np

from bytecite.columns.texts import Int32s, Int64s
from bytecite.formats.html.elements import (
    BREAK_BITS,
    FOREIGN,
    HIDDEN,
    LIST,
    LITERAL,
    NO_BREAK,
    PASSES_ITEMS,
    PREFORMATTED,
    SCOPE,
    TAG_COUNT,
    tags,
)
from bytecite.formats.html.outline import NO_NODE, Outline, close_inline_nodes, close_node, open_node
from bytecite.formats.html.tokens import Token
from bytecite.kernels.compiler import step, subroutine

MAX_OPEN_ELEMENTS = 1 << 20
ROOT = 0
"""The depth of the document itself, and of every element that is not open."""

# The fields of an entry. The last three are depths: of the next element out with the same tag, of the
# nearest SCOPE, and of the nearest element that does not pass items.
TAG, MODE, _NODE, _OUTER, SCOPE_DEPTH, ITEM_DEPTH = range(6)
ENTRY_FIELDS = 6

IS_FOREIGN = 1 << 29
"""A mode beside the elements' traits: the element itself is SVG or MathML."""

_INHERITED = HIDDEN | PREFORMATTED | LIST
_OWN = BREAK_BITS | FOREIGN | IS_FOREIGN | LITERAL
_ANY = TAG_COUNT
_H1, _H6 = tags("h1 h6")


class OpenElements(NamedTuple):
    """`innermost` has a depth for each tag, and last the depth of the stack."""

    entries: Int32s
    innermost: Int64s
    outline: Outline


@step
def depth(stack: OpenElements) -> int:
    return int(stack.innermost[_ANY])


@step
def current(stack: OpenElements, field: int) -> int:
    return np.int64(stack.entries[np.uint64(depth(stack)), field])  # type: ignore[return-value]


@step
def depth_of(stack: OpenElements, tag: int) -> int:
    """The depth of the innermost element that an end tag of `tag` would close."""
    return int(stack.innermost[np.uint64(family(tag))])


@step
def family(tag: int) -> int:
    """Any heading's end tag closes any heading."""
    return _H1 if _H1 <= tag <= _H6 else tag


@subroutine
def push(stack: OpenElements, tag: int, traits: int, start: int) -> None:
    outer, entries = depth(stack), stack.entries
    at = outer + 1
    if at == len(entries):
        return
    entries[at, TAG] = tag
    entries[at, MODE] = entries[outer, MODE] & _INHERITED | traits & (_INHERITED | _OWN)
    entries[at, _NODE] = NO_NODE if traits & IS_FOREIGN else open_node(stack.outline, tag, start)
    entries[at, _OUTER] = depth_of(stack, tag)
    entries[at, SCOPE_DEPTH] = at if traits & SCOPE else entries[outer, SCOPE_DEPTH]
    entries[at, ITEM_DEPTH] = entries[outer, ITEM_DEPTH] if traits & PASSES_ITEMS else at
    stack.innermost[family(tag)] = stack.innermost[_ANY] = at


@subroutine
def close(stack: OpenElements, target: int, token: Token) -> int:
    """Close the element at depth `target` and all inside it. Return the strongest break among them."""
    strength = NO_BREAK
    while depth(stack) >= target:
        if not current(stack, MODE) & HIDDEN:
            strength = max(strength, current(stack, MODE) & BREAK_BITS)
        close_node(stack.outline, current(stack, _NODE), token.start)
        stack.innermost[family(current(stack, TAG))] = current(stack, _OUTER)
        stack.innermost[_ANY] -= 1
    close_inline_nodes(stack.outline, target, token.start)
    return strength
