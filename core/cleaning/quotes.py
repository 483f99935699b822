"""Finds the double quotes that typewriters, TeX and OCR spell as two single ones."""

from bytecite.kernels.compiler import step, subroutine
from bytecite.kernels.scalars import scalar_at
from bytecite.sentences.characters import (
    ALPHANUMERIC,
    BLANK_LINE,
    CLOSER,
    DASH,
    EDGE,
    OPENER,
    PAUSE,
    WHITE,
    Text,
    is_at,
    is_before,
    read,
    read_gap,
)

BACKTICK, APOSTROPHE, LEFT_SINGLE, RIGHT_SINGLE = map(ord, "`'‘’")
UNPAIRED = -1


@subroutine
def doubled_quote_end(text: Text, position: int) -> int:
    """The end of a run of exactly two of the same single quote, or `position` if there is none."""
    mark, width = scalar_at(text.data, position)
    if mark not in (BACKTICK, APOSTROPHE, LEFT_SINGLE, RIGHT_SINGLE):
        return position
    is_doubled = _is_mark(text, position + width, mark)
    goes_on = _is_mark(text, position - width, mark) or _is_mark(text, position + 2 * width, mark)
    return position + 2 * width if is_doubled and not goes_on else position


@subroutine
def closing_quote(text: Text, start: int, end: int) -> int:
    """Where the doubled quote from `start` to `end` closes: at the paragraph's next one, if that can close.

    Only pairs are repaired, which spares ``code``, the empty string '' and 5'' of rain.
    """
    if not is_before(text, start, WHITE | EDGE | OPENER | DASH | PAUSE):
        return UNPAIRED
    is_spaced = is_at(text, end, WHITE | PAUSE | CLOSER)
    mark = scalar_at(text.data, start)[0]
    if mark == RIGHT_SINGLE or (mark == APOSTROPHE and is_spaced):
        return UNPAIRED
    position = end
    while position < len(text.data):
        after = doubled_quote_end(text, position)
        if after > position:
            closing = RIGHT_SINGLE if mark == LEFT_SINGLE else APOSTROPHE
            can_close = _is_mark(text, position, closing) and not is_at(text, after, ALPHANUMERIC)
            return position if can_close and (is_spaced or not is_before(text, position, WHITE)) else UNPAIRED
        after, breaks = read_gap(text, position)
        if breaks >= BLANK_LINE:
            break
        position = max(after, read(text, position)[1])
    return UNPAIRED


@step
def _is_mark(text: Text, position: int, mark: int) -> bool:
    return 0 <= position < len(text.data) and scalar_at(text.data, position)[0] == mark
