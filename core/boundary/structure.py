"""The third stage: lines, and blocks of lines that are not blank."""

from typing import NamedTuple

import numpy as np

from bytecite.boundary.clusters import LF
from bytecite.boundary.unicode_tables import WHITE_SPACE, unicode_tables
from bytecite.columns.rows import Rows
from bytecite.columns.texts import Bytes, Int32s, Int64s, Texts
from bytecite.errors import Code, Errors
from bytecite.kernels.compiler import kernel, step, subroutine
from bytecite.kernels.scalars import scalar_at
from bytecite.kernels.simd import BLOCK, between, count_bits, equal, first_bits, load_block, lowest_bit
from bytecite.layout import (
    BLOCK_END,
    BLOCK_FIELDS,
    BLOCK_SOURCE_END,
    BLOCK_SOURCE_START,
    BLOCK_START,
    CONTENT_END,
    FIRST_LINE,
    IS_BLANK,
    LAST_LINE,
    LINE_FIELDS,
)
from bytecite.maps.builder import Mapped
from bytecite.maps.chain import Chain
from bytecite.maps.composition import segment_at, source_offset
from bytecite.policy import TextIngestPolicy

# Every White_Space scalar outside ASCII starts with one of these bytes.
SPACE_LEAD, SPACE_LEADS = 0xC2, (0xE1, 0xE3)


class Structure(NamedTuple):
    """`errors` holds only the rows that this stage rejected. They have no lines or blocks."""

    lines: Rows
    blocks: Rows
    errors: Errors


def find_structure(mapped: Mapped, policy: TextIngestPolicy) -> Structure:
    line_firsts, most_lines = _count_lines(mapped.texts)
    if most_lines > policy.max_lines:
        return _without_excess(mapped, line_firsts, policy, Code.TOO_MANY_LINES, "max_lines")
    line_fields, block_firsts, most_blocks = _find_lines(
        mapped.texts, line_firsts, unicode_tables().properties
    )
    if most_blocks > policy.max_blocks:
        return _without_excess(mapped, block_firsts, policy, Code.TOO_MANY_BLOCKS, "max_blocks")
    lines = Rows.sealed(line_fields, line_firsts)
    return Structure(lines, Rows.sealed(_find_blocks(lines, block_firsts, mapped.maps), block_firsts), {})


def _without_excess(
    mapped: Mapped, firsts: Int64s, policy: TextIngestPolicy, code: Code, bound: str
) -> Structure:
    over = np.flatnonzero(np.diff(firsts) > getattr(policy, bound)).tolist()
    lines, blocks, errors = find_structure(Chain(*mapped).without(over).mapped(), policy)
    return Structure(lines, blocks, dict.fromkeys(over, policy.exceeded(code, bound)) | errors)


@kernel
def _count_lines(texts: Texts) -> tuple[Int64s, int]:
    firsts = np.empty(len(texts.offsets), np.int64)
    most = firsts[0] = 0
    for document in range(len(firsts) - 1):
        start, end = texts.offsets[document], texts.offsets[document + 1]
        lines = int(end > start and texts.data[end - 1] != LF)
        for at in range(start, end, BLOCK):
            lines += count_bits(equal(load_block(texts.data, at), LF) & first_bits(end - at))
        firsts[document + 1], most = firsts[document] + lines, max(most, lines)
    return firsts, most


@kernel
def _find_lines(texts: Texts, firsts: Int64s, properties: Bytes) -> tuple[Int32s, Int64s, int]:
    """Return the lines, where each document's blocks will start, and the most blocks in one."""
    lines = np.empty((LINE_FIELDS, firsts[-1] + 2), np.int32)
    block_firsts = np.empty(len(firsts), np.int64)
    most = block_firsts[0] = 0
    for document in range(len(firsts) - 1):
        base = start = texts.offsets[document]
        _find_ends(texts.data, base, texts.offsets[document + 1], lines, firsts[document])
        blocks, was_blank = 0, True
        for line in range(np.uint64(firsts[document]), np.uint64(firsts[document + 1])):
            end = base + lines[CONTENT_END, line]
            lines[IS_BLANK, line] = is_blank = _is_blank(texts.data, start, end, properties)
            blocks += was_blank & (not is_blank)
            start, was_blank = end + 1, is_blank
        block_firsts[document + 1], most = block_firsts[document] + blocks, max(most, blocks)
    return lines, block_firsts, most


@step
def _find_ends(data: Bytes, start: int, end: int, lines: Int32s, line: int) -> None:
    """Write where each line's content ends. This scribbles on the two rows after the last."""
    for at in range(start, end, BLOCK):
        pending = equal(load_block(data, at), LF) & first_bits(end - at)
        slot, line = np.uint64(line), line + count_bits(pending)
        # Two at a time, whether they are there or not: most blocks then need no unpredictable branch.
        while True:
            lines[CONTENT_END, slot] = at - start + lowest_bit(pending)
            pending &= pending - 1
            lines[CONTENT_END, slot + np.uint64(1)] = at - start + lowest_bit(pending)
            pending &= pending - 1
            slot += np.uint64(2)
            if not pending:
                break
    lines[CONTENT_END, line] = end - start


@step
def _is_blank(data: Bytes, start: int, end: int, properties: Bytes) -> bool:
    block, live = load_block(data, start), first_bits(end - start)
    not_space = ~(between(block, 0x09, 0x0D) | equal(block, 0x20)) & live
    doubtful = equal(block, SPACE_LEAD) | between(block, *SPACE_LEADS)
    first = not_space & -not_space
    if (first & doubtful != 0) | ((first == 0) & (end - start > BLOCK)):
        return _is_all_white_space(data, start, end, properties)
    return bool(first == 0)


@subroutine
def _is_all_white_space(data: Bytes, position: int, end: int, properties: Bytes) -> bool:
    while position < end:
        scalar, width = scalar_at(data, position)
        if not properties[scalar] & WHITE_SPACE:
            return False
        position += width
    return True


@kernel
def _find_blocks(lines: Rows, firsts: Int64s, maps: Rows) -> Int32s:
    blocks = np.empty((BLOCK_FIELDS, firsts[-1] + 1), np.int32)
    segment = 0
    for document in range(len(firsts) - 1):
        first_line = lines.firsts[document]
        _group_lines(lines.fields, first_line, lines.firsts[document + 1], blocks, firsts[document])
        for block in range(np.uint64(firsts[document]), np.uint64(firsts[document + 1])):
            before = blocks[FIRST_LINE, block] - 1
            start = lines.fields[CONTENT_END, first_line + before - 1] + 1 if before else 0
            end = lines.fields[CONTENT_END, first_line + blocks[LAST_LINE, block] - 1]
            blocks[BLOCK_START, block], blocks[BLOCK_END, block] = start, end
            segment = segment_at(maps, document, start, segment)
            blocks[BLOCK_SOURCE_START, block] = source_offset(maps, segment, start, 0)
            segment = segment_at(maps, document, end - 1, segment)
            blocks[BLOCK_SOURCE_END, block] = source_offset(maps, segment, end, 1)
    return blocks


@step
def _group_lines(lines: Int32s, first_line: int, stop: int, blocks: Int32s, block: int) -> None:
    """Write each block's line numbers. Every line writes to the open row, and only some move on from it."""
    opened = closed = np.uint64(block)
    was_blank = 1
    for line in range(first_line, stop):
        is_blank = lines[IS_BLANK, np.uint64(line)]
        blocks[FIRST_LINE, opened] = line - first_line + 1
        blocks[LAST_LINE, closed] = line - first_line
        opened += np.uint64(was_blank & ~is_blank)
        closed += np.uint64(is_blank & ~was_blank)
        was_blank = is_blank
    blocks[LAST_LINE, closed] = stop - first_line
