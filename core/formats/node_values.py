"""From a parser's rows to `Node`s."""

from itertools import repeat
from typing import TYPE_CHECKING

from bytecite.formats.nodes import END, KIND, KINDS, LEVEL, NO_PARENT, PARENT, RECOVERED, START, Node
from bytecite.spans import NormalizedSpan

if TYPE_CHECKING:
    from bytecite.document import TextDocument

_RECOVERED = ("Recovered: the parser met an error inside this node.",)


def nodes_of(document: "TextDocument") -> list[Node]:
    (rows, _), release = document.parse
    if not rows.size:
        return []
    columns = (
        [KINDS[kind] for kind in rows[KIND].tolist()],
        range(rows.shape[1]),
        [None if parent == NO_PARENT else parent for parent in rows[PARENT].tolist()],
        [level or None for level in rows[LEVEL].tolist()],
        NormalizedSpan.many(rows[START], rows[END]),
        document.covers(rows[START], rows[END]),
        [release] * rows.shape[1],
        [_RECOVERED if recovered else () for recovered in rows[RECOVERED].tolist()],
    )
    return list(map(tuple.__new__, repeat(Node), zip(*columns, strict=True)))
