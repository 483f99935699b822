"""The kernel that joins broken lines and words, and repairs quotes, in LF text."""

from typing import NamedTuple

import numpy as np

from bytecite.cleaning.hyphens import (
    BREAKS_WORD,
    HYPHEN,
    NOT_IN_A_WORD,
    Compounds,
    judge_hyphen,
    note_compound,
)
from bytecite.cleaning.quotes import (
    APOSTROPHE,
    BACKTICK,
    LEFT_SINGLE,
    RIGHT_SINGLE,
    UNPAIRED,
    closing_quote,
    doubled_quote_end,
)
from bytecite.columns.texts import Bytes, Int64s
from bytecite.kernels.compiler import kernel, step, subroutine
from bytecite.kernels.scalars import scalar_at
from bytecite.kernels.simd import BLOCK, count_bits, equal, highest_bit, load_block, lowest_bit
from bytecite.maps.builder import Builder, copy, discard, finish_document, replace
from bytecite.sentences.characters import (
    BLANK_LINE,
    EXTEND,
    IDEOGRAPH,
    LF,
    LOWER,
    OTHER,
    WHITE,
    Text,
    byte_at,
    is_at,
    is_before,
    read_back,
    read_gap,
    skip,
    skip_back,
)
from bytecite.sentences.layout import is_fence, stands_alone
from bytecite.sentences.lists import line_opens_item

# What a repair can write, as a start and a size in `_SPELLINGS`.
_SPELLINGS = np.frombuffer(' "“”'.encode(), np.uint8)
_NOTHING, _SPACE, _PLAIN_DOUBLE, _LEFT_DOUBLE, _RIGHT_DOUBLE = (0, 0), (0, 1), (1, 1), (2, 3), (5, 3)

_SOFT_HYPHEN, _BYTE_ORDER_MARK, _UNICODE_HYPHEN, _DOUBLE_HYPHEN = map(ord, "\xad\ufeff‐⸗")
_WIDE_PUNCTUATION, _FULL_WIDTH_FORMS = (0x3001, 0x303F), (0xFF01, 0xFF65)
_MAIL_QUOTE = ord(">")


class Repair(NamedTuple):
    """One document, which starts at `base` in the builder's source."""

    builder: Builder
    text: Text
    base: int
    compounds: Compounds
    joins_lines: bool


@kernel
def repair(builder: Builder, kinds: Bytes, listed: Int64s, joins_lines: bool) -> None:
    offsets = builder.source.offsets
    for document in range(len(offsets) - 1):
        text = Text(builder.source.data[offsets[document] : offsets[document + 1]], kinds)
        seen = np.zeros(4 << highest_bit(_count_hyphens(text.data) + 1), np.int64)
        job = Repair(builder, text, offsets[document], Compounds(listed, seen), joins_lines)
        _note_compounds(job)
        _repair_document(job)
        finish_document(builder)


@step
def _count_hyphens(data: Bytes) -> int:
    count = 0
    for start in range(0, len(data), BLOCK):
        count += count_bits(equal(load_block(data, start), HYPHEN))
    return count


@step
def _note_compounds(job: Repair) -> None:
    for start in range(0, len(job.text.data), BLOCK):
        hyphens = equal(load_block(job.text.data, start), HYPHEN)
        while hyphens:
            note_compound(job.text, job.compounds, start + lowest_bit(hyphens))
            hyphens &= hyphens - 1


@step
def _repair_document(job: Repair) -> None:
    text = job.text
    position = line = skip(text, 0, WHITE)
    closing, is_fenced = UNPAIRED, is_fence(text, line)
    while True:
        position = _next_candidate(text.data, position)
        if position >= len(text.data):
            break
        scalar, width = scalar_at(text.data, position)
        end = position + width
        if scalar == LF:
            end = read_gap(text, position)[0]
            if not is_fenced:
                _join_lines(job, line, position)
            line = end
            is_fenced ^= is_fence(text, line)
        elif scalar in (_SOFT_HYPHEN, _BYTE_ORDER_MARK):
            _rewrite(job, position, end, _NOTHING)
        elif not is_fenced and doubled_quote_end(text, position) > position:
            end += width
            is_closing = position == closing
            closing = UNPAIRED if is_closing else closing_quote(text, position, end)
            if is_closing or closing != UNPAIRED:
                _rewrite(job, position, end, _double_quote_for(scalar))
        position = end
    copy(job.builder, job.base + len(text.data))


@step
def _next_candidate(data: Bytes, position: int) -> int:
    """The next line end, single quote, soft hyphen or byte-order mark, or a character that starts alike."""
    while position < len(data):
        first, second = load_block(data, position), load_block(data, position + 1)
        found = equal(first, LF) | equal(first, BACKTICK) | equal(first, APOSTROPHE)
        found |= equal(first, 0xC2) | equal(first, 0xE2) | equal(first, 0xEF) & equal(second, 0xBB)
        if found:
            return position + lowest_bit(found)  # type: ignore[no-any-return]
        position += BLOCK
    return position


@step
def _double_quote_for(single: int) -> tuple[int, int]:
    if single == LEFT_SINGLE:
        return _LEFT_DOUBLE
    return _RIGHT_DOUBLE if single == RIGHT_SINGLE else _PLAIN_DOUBLE


@subroutine
def _join_lines(job: Repair, line: int, line_end: int) -> None:
    """Join the line whose text starts at `line` to the next, unless the break means something."""
    text = job.text
    end = skip_back(text, line_end, WHITE)
    rest, breaks = read_gap(text, end)
    if rest == len(text.data) or line_opens_item(text, rest):
        return
    last = read_back(text, end)[1]
    scalar = scalar_at(text.data, last)[0]
    # A page or a column may end inside a word.
    if breaks < BLANK_LINE or (is_before(text, last, LOWER) and is_at(text, rest, LOWER)):
        verdict = NOT_IN_A_WORD
        if scalar in (HYPHEN, _UNICODE_HYPHEN, _DOUBLE_HYPHEN):
            verdict = judge_hyphen(text, job.compounds, last, rest)
        if verdict != NOT_IN_A_WORD or scalar == _SOFT_HYPHEN:
            _rewrite(job, last if verdict == BREAKS_WORD else end, rest, _NOTHING)
            return
    if job.joins_lines and breaks < BLANK_LINE and not (_is_layout(text, line) or _is_layout(text, rest)):
        is_unspaced = _is_unspaced(text, last) and _is_unspaced(text, rest)
        if not is_at(text, rest, EXTEND):  # the mark would land on the space
            _rewrite(job, end, rest, _NOTHING if is_unspaced else _SPACE)


@step
def _is_unspaced(text: Text, position: int) -> bool:
    """Whether a character is Chinese or Japanese, whose lines wrap without a space."""
    scalar = scalar_at(text.data, position)[0]
    return (
        is_at(text, position, IDEOGRAPH)
        or _WIDE_PUNCTUATION[0] <= scalar <= _WIDE_PUNCTUATION[1]
        or _FULL_WIDTH_FORMS[0] <= scalar <= _FULL_WIDTH_FORMS[1]
    )


@step
def _is_layout(text: Text, line: int) -> bool:
    is_quoted_mail = byte_at(text, line) == _MAIL_QUOTE and is_at(text, line + 1, WHITE | OTHER)
    return is_quoted_mail or stands_alone(text, line)


@subroutine
def _rewrite(job: Repair, start: int, end: int, spelling: tuple[int, int]) -> None:
    copy(job.builder, job.base + start)
    if spelling[1]:
        replace(job.builder, job.base + end, _SPELLINGS, spelling[0], spelling[1])
    else:
        discard(job.builder, job.base + end)
