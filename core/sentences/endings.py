"""Reads what may be the end of a sentence: a run of terminators, and all that clings to it."""

from typing import NamedTuple

from bytecite.kernels.compiler import step, subroutine
from bytecite.sentences.characters import (
    BLANK_LINE,
    CLOSER,
    DIGIT,
    DOT,
    EDGE,
    ELLIPSIS,
    EMOJI,
    EXTEND,
    FINAL_QUOTE,
    FORMAT,
    IDEOGRAPH,
    INITIAL_QUOTE,
    LETTER,
    OPENER,
    PAUSE,
    PERIOD,
    PLAIN_QUOTE,
    QUOTE,
    SUPERSCRIPT,
    TERMINATOR,
    WHITE,
    Text,
    byte_at,
    is_at,
    read,
    read_gap,
    skip,
)

ELLIPSIS_DOTS = 3
_QUOTE_REACH = 600
_LONGEST_NOTE = 24
_LEFT, _RIGHT, _STAR, _UNDERSCORE, _COLON, _SEMICOLON, _NOSE = b"[]*_:;-"
_MOUTHS = tuple(b")(DPp")


class Ending(NamedTuple):
    """`marks` and `closers` are the kinds of character seen. An ellipsis character counts as three dots."""

    start: int
    end: int
    marks: int
    dots: int
    closers: int


@step
def read_ending(text: Text, sentence: int, start: int) -> Ending:
    """Read from the terminator at `start`, in the sentence that began at `sentence`."""
    marks = dots = closers = 0
    end = start
    while True:
        kind, after = read(text, end)
        if kind & TERMINATOR or end == start:
            if closers:  # as in `(etc.).`, where the outer mark decides
                break
            marks |= kind
            dots += (kind == PERIOD) + ELLIPSIS_DOTS * (kind == ELLIPSIS)
        elif kind & WHITE:
            after, breaks = read_gap(text, end)
            if breaks >= BLANK_LINE or is_at(text, after, LETTER) or not _clings(text, sentence, after):
                break
        elif kind == CLOSER or (kind & QUOTE and _closes(text, sentence, end)):
            closers |= kind
        elif not kind & (EXTEND | FORMAT | SUPERSCRIPT):
            after = _skip_trimming(text, end)
            if after == end:
                break
        end = after
    return Ending(start, end, marks, dots, closers)


@subroutine
def _clings(text: Text, sentence: int, position: int) -> bool:
    """Whether a mark after white space belongs to the sentence before: `. . .` or `! »`."""
    kind, after = read(text, position)
    if byte_at(text, position) == DOT:
        return is_at(text, after, WHITE | EDGE | QUOTE | CLOSER)
    if not kind & (TERMINATOR | CLOSER | FINAL_QUOTE | PLAIN_QUOTE) or kind == ELLIPSIS:
        return False
    if kind & (CLOSER | FINAL_QUOTE) and is_at(text, after, IDEOGRAPH):  # wrapped, in a script without spaces
        return True
    if not is_at(text, after, WHITE | EDGE | TERMINATOR | PAUSE | CLOSER):
        return False
    return kind != PLAIN_QUOTE or is_at(text, after, EDGE) or _is_quoting(text, sentence, position)


@subroutine
def _closes(text: Text, sentence: int, position: int) -> bool:
    """Whether a quote just after a terminator closes. In scripts without spaces it may as well open."""
    kind, after = read(text, position)
    if kind == FINAL_QUOTE or not is_at(text, after, LETTER | DIGIT | OPENER):
        return True
    return kind != INITIAL_QUOTE and _is_quoting(text, sentence, position)


@step
def _is_quoting(text: Text, sentence: int, position: int) -> bool:
    """Whether the sentence so far holds an odd number of the plain quote at `position`."""
    count = 0
    for earlier in range(max(sentence, position - _QUOTE_REACH), position):
        count += text.data[earlier] == text.data[position]
    return count % 2 == 1


@subroutine
def _skip_trimming(text: Text, start: int) -> int:
    """Move past a note such as `[12]`, or the end of Markdown's emphasis."""
    byte = byte_at(text, start)
    if byte in (_STAR, _UNDERSCORE):
        return start + 1
    if byte == _LEFT:
        for end in range(start + 1, start + _LONGEST_NOTE):
            if byte_at(text, end) == _RIGHT:
                return end + 1
            if byte_at(text, end) < ord(" "):
                break
    return start


@subroutine
def skip_faces(text: Text, end: int) -> int:
    """Move past the emoji and emoticons that follow a sentence on its own line."""
    while True:
        start, breaks = read_gap(text, end)
        after = start
        if is_at(text, start, EMOJI):
            after = skip(text, start, EMOJI | EXTEND)
        elif byte_at(text, start) in (_COLON, _SEMICOLON):
            mouth = start + 1 + (byte_at(text, start + 1) == _NOSE)
            after = mouth + 1 if byte_at(text, mouth) in _MOUTHS else start
        if breaks or after == start or not is_at(text, after, WHITE | EDGE):
            return end
        end = after
