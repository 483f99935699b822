"""Lines that are never part of a wrapped paragraph: headings, table rows, rules and code fences."""

from bytecite.kernels.compiler import step, subroutine
from bytecite.sentences.characters import BLANK, CR, LF, WHITE, Text, byte_at, skip_back

_HASH, _BAR, _BACKTICK = b"#|`"
_RULE_MARKS = tuple(b"=-*_~^")
_SHORTEST_RULE = 3


@subroutine
def stands_alone(text: Text, line: int) -> bool:
    """Whether the line whose text starts at `line` is one of these."""
    mark = byte_at(text, line)
    if mark == _HASH:
        return byte_at(text, _run_end(text, line)) == BLANK
    if mark == _BAR:
        end = _line_end(text, line)
        return end > line + 1 and byte_at(text, end - 1) == _BAR
    if mark in _RULE_MARKS:
        end = _run_end(text, line)
        return end - line >= _SHORTEST_RULE and end == _line_end(text, line)
    return is_fence(text, line)


@step
def is_fence(text: Text, line: int) -> bool:
    return byte_at(text, line) == _BACKTICK and _run_end(text, line) - line >= _SHORTEST_RULE


@step
def _run_end(text: Text, start: int) -> int:
    end = start + 1
    while byte_at(text, end) == byte_at(text, start):
        end += 1
    return end


@step
def _line_end(text: Text, position: int) -> int:
    while position < len(text.data) and byte_at(text, position) not in (LF, CR):
        position += 1
    return skip_back(text, position, WHITE)
