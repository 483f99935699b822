"""A batch on its way through several rewrites."""

from collections.abc import Iterable
from typing import NamedTuple

from bytecite.columns.rows import Rows
from bytecite.columns.selection import all_but, take_rows, take_texts
from bytecite.columns.texts import Texts
from bytecite.maps.builder import Mapped
from bytecite.maps.composition import compose, identity
from bytecite.maps.offset_map import OffsetMap


class Chain(NamedTuple):
    """The texts as they stand, and their maps to the sources. None means that they still are the sources."""

    texts: Texts
    maps: Rows | None = None

    def then(self, rewritten: Mapped) -> "Chain":
        return Chain(
            rewritten.texts, rewritten.maps if self.maps is None else compose(self.maps, rewritten.maps)
        )

    def without(self, rows: Iterable[int]) -> "Chain":
        """Empty some documents, so that later steps pass over them."""
        emptied = list(rows)
        if not emptied or not self.texts.sizes[emptied].any():
            return self
        kept = all_but(self.texts.size, emptied)
        return Chain(take_texts(self.texts, kept), self.maps and take_rows(self.maps, kept))

    def source_offset(self, row: int, offset: int) -> int:
        """Where the character at `offset` starts in the source."""
        return (
            offset if self.maps is None else OffsetMap(self.maps.document(row)).cover(offset, offset + 1)[0]
        )

    def mapped(self) -> Mapped:
        return Mapped(self.texts, self.maps or identity(self.texts))
