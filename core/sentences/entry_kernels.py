"""The compiled entry points: one text in scalars, and a batch in bytes."""

import functools

import numpy as np

from bytecite.columns.rows import Rows
from bytecite.columns.texts import Bytes, Int32s, Int64s, Texts
from bytecite.kernels.compiler import kernel, step
from bytecite.kernels.simd import BLOCK, between, count_bits, first_bits, load_block
from bytecite.sentences.characters import Text, kind_table
from bytecite.sentences.lexicon import Language, all_words, language_code, unpack_language
from bytecite.sentences.scanner import STATE_SLOTS, Scan, advance, begin, finish

# The fields of the ranges that `split_batch` takes.
RANGE_END, LANGUAGE_CODE = range(2)

# A sentence and its gap take two bytes at least, so a text has hardly more edges than bytes.
_SPARE_EDGES = 2


@functools.lru_cache(1024)
def rules_for(language: str) -> tuple[Bytes, Int64s, int]:
    """The arguments that follow the text, in `split_scalars`."""
    return kind_table(), all_words(), language_code(language)


@kernel
def split_scalars(utf8: bytes, kinds: Bytes, words: Int64s, code: int) -> list[tuple[int, int]]:
    """One text's sentences, counted in scalars. A short list reaches Python sooner than an array does."""
    data = np.frombuffer(utf8, np.uint8)
    room = np.empty(STATE_SLOTS + len(data) + _SPARE_EDGES, np.int64)
    scan = Scan(Text(data, kinds), room[STATE_SLOTS:], room[:STATE_SLOTS])
    advance(scan, Language(words, *unpack_language(code)), begin(scan, False), len(data))
    edges = scan.edges[: finish(scan)]
    _count_scalars(data, edges)
    return [(edges[edge], edges[edge + 1]) for edge in range(0, len(edges), 2)]


@kernel
def split_batch(
    texts: Texts, kinds: Bytes, words: Int64s, ranges: Rows, is_html: bool
) -> tuple[Int32s, Int64s]:
    """The fields and firsts of each document's sentences. A document's last range reaches its end."""
    edges = np.empty(len(texts.data) + len(texts.offsets) * _SPARE_EDGES, np.int64)
    state, firsts = np.empty(STATE_SLOTS, np.int64), np.zeros(len(texts.offsets), np.int64)
    ends, codes = ranges.fields[RANGE_END].astype(np.int64), ranges.fields[LANGUAGE_CODE].astype(np.int64)
    for document in range(len(firsts) - 1):
        data = texts.data[texts.offsets[document] : texts.offsets[document + 1]]
        scan = Scan(Text(data, kinds), edges[2 * firsts[document] :], state)
        position = begin(scan, is_html)
        for row in range(ranges.firsts[document], ranges.firsts[document + 1]):
            language = Language(words, *unpack_language(codes[row]))
            position = advance(scan, language, position, ends[row])
        firsts[document + 1] = firsts[document] + finish(scan) // 2
    fields = np.empty((2, firsts[-1]), np.int32)
    for edge in range(2 * firsts[-1]):
        fields[edge & 1, edge >> 1] = edges[edge]
    return fields, firsts


@step
def _count_scalars(data: Bytes, offsets: Int64s) -> None:
    """Turn ascending byte offsets into scalar offsets."""
    block = continuations = 0
    for index in range(len(offsets)):
        while block + BLOCK <= offsets[index]:
            continuations += count_bits(between(load_block(data, block), 0x80, 0xBF))
            block += BLOCK
        partial = between(load_block(data, block), 0x80, 0xBF) & first_bits(offsets[index] - block)
        offsets[index] -= continuations + count_bits(partial)
