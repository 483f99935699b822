"""From the ranges that a parser found to a table of nodes, within the limits on depth and count."""

from collections.abc import Iterable

import numpy as np

from bytecite.columns.texts import Int32s
from bytecite.formats.nodes import MAX_DEPTH, MAX_NODES, NO_PARENT, NODE_FIELDS, Parsed

Found = tuple[int, int, int, int, bool]
"""A node's start, end, kind and level, and whether the parser recovered inside it."""

_SPACE = b" \t\n"


class NotParsed(Exception):
    """Why a text gets no nodes: a code, and a sentence that holds no content."""


def too_many_nodes() -> NotParsed:
    return NotParsed("TooManyNodes", f"The text has over {MAX_NODES:,} nodes.")


def no_nodes(refusal: NotParsed) -> Parsed:
    code, reason = refusal.args
    warning = f"{code}: {reason} It keeps its lines and blocks, and has no nodes."
    return Parsed(np.empty((NODE_FIELDS, 0), np.int32), (warning,))


def nest(found: Iterable[Found], text: bytes) -> Int32s:
    """Drop each node's trailing white space and find its parent. Outer nodes come before inner ones."""
    fields: list[int] = []
    ancestors: list[tuple[int, int]] = []
    parent, parent_end, count = NO_PARENT, len(text), 0
    for start, end, kind, level, recovered in found:
        if end > start and text[end - 1] in _SPACE:
            end = start + len(text[start:end].rstrip(_SPACE))
        if end <= start:
            continue
        while start >= parent_end:
            parent, parent_end = ancestors.pop()
        if end > parent_end:
            end = parent_end
        fields += kind, parent, level, start, end, recovered
        ancestors.append((parent, parent_end))
        parent, parent_end = count, end
        count += 1
        if len(ancestors) > MAX_DEPTH:
            raise NotParsed("TooDeep", f"Nodes nest over {MAX_DEPTH} deep.")
        if count > MAX_NODES:
            raise too_many_nodes()
    return np.array(fields, np.int32).reshape(count, NODE_FIELDS).T.copy()
