"""Finds short asides and quotations, whose inner terminators do not end the sentence around them."""

from bytecite.kernels.compiler import step, subroutine
from bytecite.kernels.scalars import is_continuation, scalar_at
from bytecite.sentences.characters import (
    ALPHANUMERIC,
    CLOSER,
    EDGE,
    IDEOGRAPH,
    LOWER,
    OPENER,
    PAUSE,
    TERMINATOR,
    WHITE,
    Text,
    byte_at,
    is_at,
    is_before,
    read,
    read_back,
    skip,
)

REACH = 240
"""The most bytes that an aside holds, and so the most that an unbalanced mark can affect."""

NOWHERE = -1

_OPENERS = tuple(map(ord, '([（［【《〈「『«“„"»'))
_CLOSERS = tuple(map(ord, ')]）］】》〉」』»”“"«'))
_COLON, _SEMICOLON, _HYPHEN = b":;-"


@subroutine
def find_opener(text: Text, closer: int, earliest: int) -> int:
    """Where the mark at `closer` was opened, if that was within reach and not before `earliest`."""
    closing = scalar_at(text.data, closer)[0]
    opening = _partner(closing)
    if not opening or not _can_close(text, closer):
        return NOWHERE
    depth = 0
    for position in range(closer - 1, max(earliest, closer - REACH) - 1, -1):
        if is_continuation(text.data[position]):
            continue
        scalar = scalar_at(text.data, position)[0]
        if scalar == opening and not depth:
            return position if _can_open(text, position) else NOWHERE
        depth += (scalar == closing) - (scalar == opening)
    return NOWHERE


@subroutine
def is_embedded(text: Text, closer: int, opens_sentence: bool) -> bool:
    """Whether what ends at `closer` is part of a larger sentence, and not whole sentences set apart."""
    kind, after = read(text, closer)
    is_finished = is_before(text, closer, TERMINATOR)
    if kind == CLOSER and not (opens_sentence and is_finished):
        return not is_finished or is_at(
            text, skip(text, after, WHITE), LOWER | PAUSE | TERMINATOR | IDEOGRAPH
        )
    return not opens_sentence and is_at(text, skip(text, after, WHITE), LOWER | PAUSE | TERMINATOR)


@step
def _partner(closing: int) -> int:
    for pair in range(len(_CLOSERS)):
        if _CLOSERS[pair] == closing:
            return _OPENERS[pair]
    return 0


@step
def _can_close(text: Text, position: int) -> bool:
    kind, after = read(text, position)
    if kind == CLOSER:
        return byte_at(text, position - 1) not in (_COLON, _SEMICOLON, _HYPHEN)  # the mouth of a smiley
    return not is_at(text, after, ALPHANUMERIC)


@step
def _can_open(text: Text, position: int) -> bool:
    before = read_back(text, position)[0]
    return is_at(text, position, OPENER) or before & (WHITE | EDGE | OPENER | PAUSE | IDEOGRAPH) != 0
