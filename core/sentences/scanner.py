"""The pass over a text that visits each candidate mark and records the edges of sentences."""

from typing import NamedTuple

from bytecite.columns.texts import Int64s
from bytecite.kernels.compiler import step, subroutine
from bytecite.sentences.candidates import next_candidate
from bytecite.sentences.characters import (
    BLANK,
    BLANK_LINE,
    BULLET,
    CLOSER,
    DOT,
    EDGE,
    EXTEND,
    LETTER,
    LINE_BREAK,
    LOWER,
    PARAGRAPH_BREAK,
    PREPEND,
    QUOTE,
    SPACE,
    TAB,
    TERMINATOR,
    UPPER,
    WHITE,
    Text,
    byte_at,
    is_at,
    is_before,
    read,
    read_back,
    read_gap,
    skip,
    skip_back,
)
from bytecite.sentences.enclosures import NOWHERE, REACH, find_opener, is_embedded
from bytecite.sentences.endings import ELLIPSIS_DOTS, Ending, read_ending, skip_faces
from bytecite.sentences.layout import stands_alone
from bytecite.sentences.lexicon import TERMINATES, Language, look_up
from bytecite.sentences.lists import (
    BULLETED,
    CAPITAL,
    DOTTED,
    LONGEST_MARKER,
    line_opens_item,
    marker_at,
)
from bytecite.sentences.rules import ends_sentence, is_plain_end
from bytecite.sentences.words import word_before

# The slots of `Scan.state`: how many edges there are, how many of them can no longer be taken back,
# whether the line being read stands alone, and whether the text is a web page's.
_USED, _SETTLED, _STANDS_ALONE, _IS_HTML = range(4)
STATE_SLOTS = 4
_LEFT, _RIGHT = b"()"


class Scan(NamedTuple):
    """`edges` holds starts and ends by turns. The last is the start of the sentence being read."""

    text: Text
    edges: Int64s
    state: Int64s


@subroutine
def advance(scan: Scan, language: Language, position: int, stop: int) -> int:
    """Visit the candidates from `position` to `stop`, and return where to go on."""
    text = scan.text
    while True:
        candidate = next_candidate(text.data, position)
        if candidate >= stop:
            return max(position, stop)
        kind, position = read(text, candidate)
        if kind & (LINE_BREAK | PARAGRAPH_BREAK):
            position = _visit_line_break(scan, candidate)
        elif kind == TAB:
            position = _visit_tab(scan, candidate)
        elif kind == BULLET:
            _visit_bullet(scan, candidate)
        elif _may_end_label(scan, candidate) and _ends_label(scan, candidate):
            continue
        elif is_plain_end(text, language, candidate):
            _add_edges(scan, position, position + 1)
        elif kind & (CLOSER | QUOTE):
            _visit_closer(scan, candidate)
        elif kind & TERMINATOR or _is_listed_terminator(text, language, candidate, position):
            position = _visit_terminator(scan, language, candidate)


@step
def _is_listed_terminator(text: Text, language: Language, start: int, end: int) -> bool:
    """Whether the language ends sentences with this mark, or with the pair that it completes."""
    pair = read_back(text, start)[1]
    return (
        look_up(language, text.data, start, end) | look_up(language, text.data, pair, end)
    ) & TERMINATES != 0


@step
def _visit_line_break(scan: Scan, position: int) -> int:
    text = scan.text
    rest, breaks = read_gap(text, position)
    stood_alone, scan.state[_STANDS_ALONE] = scan.state[_STANDS_ALONE], stands_alone(text, rest)
    is_meant = stood_alone or scan.state[_STANDS_ALONE] or _starts_element(scan, rest)
    if breaks >= BLANK_LINE or is_meant or line_opens_item(text, rest):
        _start_block(scan, rest)
    return rest


@step
def _visit_tab(scan: Scan, position: int) -> int:
    rest = skip(scan.text, position, TAB | SPACE)
    if _starts_element(scan, rest):
        _start_block(scan, rest)
    return rest


@step
def _starts_element(scan: Scan, position: int) -> bool:
    """A page's lines and cells are parted by design. But `<br>` and `<pre>` may wrap a sentence too."""
    return scan.state[_IS_HTML] != 0 and not is_at(scan.text, position, LOWER | WHITE)


@step
def _visit_bullet(scan: Scan, position: int) -> None:
    if is_before(scan.text, position, WHITE) and marker_at(scan.text, _sentence(scan)).style == BULLETED:
        _start_block(scan, position)


@step
def _may_end_label(scan: Scan, position: int) -> bool:
    """A quick test: a label is near its sentence's start, or follows a sentence that has one."""
    text, sentence = scan.text, _sentence(scan)
    if byte_at(text, position) not in (DOT, _RIGHT):
        return False
    may_have_one = not is_at(text, sentence, LETTER | QUOTE) or byte_at(text, sentence + 1) in (DOT, _RIGHT)
    return may_have_one or position - sentence < LONGEST_MARKER


@subroutine
def _ends_label(scan: Scan, position: int) -> bool:
    """Whether `position` is in the label of a list item. The next label in a run starts a sentence."""
    text = scan.text
    current = marker_at(text, _sentence(scan))
    if position < current.end:
        return True
    if not current.value or (current.style & CAPITAL and current.style & DOTTED):  # initials look the same
        return False
    start = word_before(text, position).start
    start -= byte_at(text, start - 1) == _LEFT
    label = marker_at(text, start)
    if label.style != current.style or label.value != current.value + 1 or not is_before(text, start, WHITE):
        return False
    rest, breaks = read_gap(text, label.end)
    if breaks or not is_at(text, rest, UPPER):
        return False
    _start_block(scan, start)
    return True


@step
def _visit_terminator(scan: Scan, language: Language, position: int) -> int:
    text, sentence = scan.text, _sentence(scan)
    ending = read_ending(text, sentence, position)
    if ending.closers:
        _visit_closers(scan, ending)
    rest, breaks = read_gap(text, ending.end)
    if not is_at(text, rest, LETTER | EDGE):
        end = skip_faces(text, ending.end)
        ending = Ending(ending.start, end, ending.marks, ending.dots, ending.closers)
        rest, breaks = read_gap(text, end)
    if (
        breaks < BLANK_LINE
        and rest < len(text.data)
        and ends_sentence(text, language, sentence, ending, rest)
    ):
        _cut(scan, position + 2 if _is_period_then_ellipsis(text, ending) else rest)
    return ending.end


@step
def _is_period_then_ellipsis(text: Text, ending: Ending) -> bool:
    """In `word. . . . Next`, the omission that the spaced dots mark opens the next sentence."""
    if ending.dots != 1 + ELLIPSIS_DOTS or ending.closers or byte_at(text, ending.start + 1) != BLANK:
        return False
    return byte_at(text, ending.start + 2) == DOT and not is_before(text, ending.start, WHITE)


@subroutine
def _visit_closers(scan: Scan, ending: Ending) -> None:
    position = ending.start
    while position < ending.end:
        kind, after = read(scan.text, position)
        if kind & (CLOSER | QUOTE):
            _visit_closer(scan, position)
        position = after


@subroutine
def _visit_closer(scan: Scan, position: int) -> None:
    """Take back the boundaries inside an aside that closes here."""
    used, settled = scan.state[_USED], scan.state[_SETTLED]
    if used == settled or position - _sentence(scan) > REACH:
        return
    opener = find_opener(scan.text, position, scan.edges[settled - 1])
    if opener == NOWHERE:
        return
    while scan.edges[used - 1] > opener:
        used -= 2
    if used < scan.state[_USED] and is_embedded(scan.text, position, scan.edges[used - 1] == opener):
        scan.state[_USED] = used


@step
def _sentence(scan: Scan) -> int:
    return int(scan.edges[scan.state[_USED] - 1])


@step
def begin(scan: Scan, is_html: bool) -> int:
    """Open the first sentence, and return where to start reading."""
    scan.state[_IS_HTML] = is_html
    start = skip(scan.text, 0, WHITE)
    scan.edges[0] = _cluster_start(scan.text, start)
    scan.state[_USED] = scan.state[_SETTLED] = 1
    scan.state[_STANDS_ALONE] = stands_alone(scan.text, start)
    return start


@step
def finish(scan: Scan) -> int:
    """Close the last sentence, and return how many edges there are."""
    _cut(scan, len(scan.text.data))
    return int(scan.state[_USED] - 1)


@step
def _start_block(scan: Scan, start: int) -> None:
    _cut(scan, start)
    scan.state[_SETTLED] = scan.state[_USED]


@subroutine
def _cut(scan: Scan, start: int) -> None:
    """End the sentence before the white space that leads up to `start`, unless that leaves it empty."""
    text = scan.text
    end = skip_back(text, start, WHITE)
    if end <= _sentence(scan):
        return
    if is_before(text, end, PREPEND) and is_at(text, end, SPACE):  # the two are one grapheme cluster
        end = read(text, end)[1]
    _add_edges(scan, end, _cluster_start(text, start))


@step
def _add_edges(scan: Scan, end: int, start: int) -> None:
    used = scan.state[_USED]
    scan.edges[used], scan.edges[used + 1] = end, start
    scan.state[_USED] = used + 2


@step
def _cluster_start(text: Text, start: int) -> int:
    """A combining mark takes the space that it sits on into its sentence."""
    if is_at(text, start, EXTEND) and is_before(text, start, SPACE):
        return read_back(text, start)[1]
    return start
