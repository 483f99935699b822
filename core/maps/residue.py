"""The source bytes that a map does not copy. With the text and the map, they rebuild the source."""

import numpy as np

from bytecite.columns.rows import Rows
from bytecite.columns.texts import Bytes, Int64s, Texts, frozen
from bytecite.kernels.compiler import kernel
from bytecite.kernels.simd import append_bytes
from bytecite.maps.offset_map import EXACT, SOURCE_END, SOURCE_START, WIDTH


def residues(sources: Texts, maps: Rows) -> Texts:
    data, offsets = _outside_exact_segments(sources, maps)
    return Texts(frozen(data), frozen(offsets))


@kernel
def _outside_exact_segments(sources: Texts, maps: Rows) -> tuple[Bytes, Int64s]:
    residue, offsets = np.empty(len(sources.data), np.uint8), np.empty(len(sources.offsets), np.int64)
    written = offsets[0] = 0
    for document in range(len(offsets) - 1):
        base = position = sources.offsets[document]
        for segment in range(maps.firsts[document], maps.firsts[document + 1]):
            if maps.fields[WIDTH, segment] == EXACT:
                size = base + maps.fields[SOURCE_START, segment] - position
                append_bytes(residue, written, sources.data, position, size)
                written, position = written + size, base + maps.fields[SOURCE_END, segment]
        size = sources.offsets[document + 1] - position
        append_bytes(residue, written, sources.data, position, size)
        offsets[document + 1] = written = written + size
    return residue[:written], offsets
