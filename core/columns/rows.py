"""A small table of integers for each of many documents."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bytecite.columns.texts import Int32s, Int64s, frozen, offsets_of


class Rows(NamedTuple):
    """Field `f` of document `i`'s rows is `fields[f, firsts[i]:firsts[i + 1]]`.

    Both arrays are read-only and contiguous. `fields` may have unused room after the last row.
    Offsets in the fields count from the start of their own document.
    """

    fields: Int32s
    firsts: Int64s

    @classmethod
    def sealed(cls, fields: Int32s, firsts: Int64s) -> "Rows":
        """Wrap what a kernel has filled."""
        return cls(frozen(fields), frozen(firsts))

    @classmethod
    def of(cls, tables: Sequence[Int32s], width: int) -> "Rows":
        """Join one table of `width` fields for each document."""
        fields = np.concatenate([np.empty((width, 0), np.int32), *tables], axis=1, dtype=np.int32)
        return cls.sealed(np.ascontiguousarray(fields), offsets_of([table.shape[1] for table in tables]))

    @property
    def sizes(self) -> Int64s:
        return self.firsts[1:] - self.firsts[:-1]

    def field(self, number: int) -> Int32s:
        """One field of every document's rows."""
        return self.fields[number, : self.firsts[-1]]

    def document(self, row: int) -> Int32s:
        return self.fields[:, self.firsts[row] : self.firsts[row + 1]]
