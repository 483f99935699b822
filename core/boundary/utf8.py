"""Strict UTF-8 (RFC 3629), a block at a time."""

import numpy as np

from bytecite.columns.texts import Bytes, Texts
from bytecite.kernels.compiler import kernel, step, subroutine
from bytecite.kernels.simd import BLOCK, between, equal, first_bits, load_block, load_word, shift_down

BOM = b"\xef\xbb\xbf"
_BOM_WORD = int.from_bytes(BOM, "little")

# What `survey` says of a document, as bits.
MALFORMED, HAS_NUL, HAS_BOM, EMPTY = 1, 2, 4, 8

# Only ASCII that follows ASCII skips the checks, which keeps that branch predictable in Latin text.
_RECENT_BLOCKS = 0xFF


@kernel
def survey(texts: Texts) -> tuple[Bytes, int]:
    """Return what stands out in each document, and the union of it all."""
    findings = np.empty(len(texts.offsets) - 1, np.uint8)
    union = 0
    for document in range(len(findings)):
        start, end = texts.offsets[document], texts.offsets[document + 1]
        found = _faults(texts.data, start, end) | (EMPTY if start == end else 0)
        if end - start >= 3 and load_word(texts.data, start) & 0xFFFFFF == _BOM_WORD:
            found |= HAS_BOM
        findings[document] = found
        union |= found
    return findings, union


@subroutine
def is_valid_utf8(data: Bytes, start: int, end: int) -> bool:
    return not _faults(data, start, end) & MALFORMED


@step
def _faults(data: Bytes, start: int, end: int) -> int:
    wrong = nuls = recent = 0
    owed = 0  # continuation bytes that the last block's leads expect in this one
    for at in range(start, end, BLOCK):
        block, live = load_block(data, at), first_bits(end - at)
        nuls |= equal(block, 0) & live
        high = between(block, 0x80, 0xFF) & live
        recent = (recent << 1 | (high != 0)) & _RECENT_BLOCKS
        if not recent:
            continue
        two, three = between(block, 0xC0, 0xFF) & live, between(block, 0xE0, 0xFF) & live
        four = between(block, 0xF0, 0xFF) & live
        wrong |= (two << 1 | three << 2 | four << 3 | owed) ^ high ^ two
        owed = shift_down(two, 63) | shift_down(three, 62) | shift_down(four, 61)
        # Overlong forms, surrogates and values past U+10FFFF all show in the first two bytes.
        second = load_block(data, at + 1)
        under_a0, under_90 = between(second, 0x80, 0x9F), between(second, 0x80, 0x8F)
        banned = between(block, 0xC0, 0xC1) | between(block, 0xF5, 0xFF)
        banned |= equal(block, 0xE0) & under_a0 | equal(block, 0xED) & ~under_a0
        banned |= equal(block, 0xF0) & under_90 | equal(block, 0xF4) & ~under_90
        wrong |= banned & live
    return (MALFORMED if wrong | owed else 0) | (HAS_NUL if nuls else 0)
