"""Every offset between the scalars, the clusters and the words of one text."""

import numpy as np
from numpy.typing import NDArray

from bytecite.boundary.clusters import find_clusters
from bytecite.boundary.unicode_tables import WHITE_SPACE, unicode_tables
from bytecite.columns.texts import Bytes, Int32s, Int64s, Texts
from bytecite.kernels.compiler import kernel
from bytecite.kernels.scalars import scalar_at


class Edges:
    def __init__(self, text: bytes) -> None:
        texts = Texts.of([text])
        self._data, self._bitmap = texts.data, find_clusters(texts).edges

    def scalars(self) -> Int64s:
        return np.append(np.flatnonzero(self._data & 0xC0 != 0x80), len(self._data))

    def clusters(self) -> Int64s:
        return np.flatnonzero(np.unpackbits(self._bitmap.view(np.uint8), None, len(self._data) + 1, "little"))

    def are_between_clusters(self, offsets: Int32s) -> NDArray[np.bool_]:
        return np.asarray(self._bitmap[offsets >> 6] >> (offsets & 63) & 1, np.bool_)

    def words(self) -> Int32s:
        """The starts and the ends of the runs of clusters that hold more than white space."""
        return _find_words(self._data, self._bitmap, unicode_tables().properties)


@kernel
def _find_words(data: Bytes, bitmap: Int64s, properties: Bytes) -> Int32s:
    words = np.empty((2, len(data) // 2 + 1), np.int32)
    count = position = cluster_start = 0
    word_end, is_blank = -1, True
    while position < len(data):
        scalar, width = scalar_at(data, position)
        position += width
        is_blank &= properties[scalar] & WHITE_SPACE != 0
        if bitmap[position >> 6] >> (position & 63) & 1:
            if not is_blank:
                if cluster_start != word_end:
                    words[0, count] = cluster_start
                    count += 1
                words[1, count - 1] = word_end = position
            cluster_start, is_blank = position, True
    return words[:, :count].copy()
