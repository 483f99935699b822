"""The security scan: one pass that looks closely only at controls and at words that change script."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bytecite.columns.rows import Rows
from bytecite.columns.texts import Bytes, Int32s, Int64s, Texts
from bytecite.kernels.compiler import kernel, step, subroutine
from bytecite.kernels.scalars import scalar_at
from bytecite.kernels.simd import BLOCK
from bytecite.security import (
    END,
    INVISIBLE,
    KIND,
    MIXED_SCRIPT_CONFUSABLE,
    START,
    TAG_CHARACTERS,
    TERMINAL_ESCAPE,
    UNCLOSED_BIDI,
)
from bytecite.security.escapes import escape_end
from bytecite.security.invisibles import flag_end, has_a_purpose, has_right_to_left, is_inside_a_run, tags_end
from bytecite.security.observations import SecurityObservation, observations_from
from bytecite.security.suspects import next_suspect
from bytecite.security.traits import (
    DIRECTION_MARK,
    EMBEDDING,
    EMBEDDING_END,
    ESCAPE,
    ISOLATE,
    ISOLATE_END,
    ROLE,
    TAG,
    load_traits,
    traits_at,
)
from bytecite.security.words import is_confusable, word_around

if TYPE_CHECKING:
    from bytecite.document import TextDocument

# A bidi control is written down when it opens, and marked _CLOSED if it is closed after all.
# The open ones form a stack, through each row's _OUTER.
_OUTER, _ROW_FIELDS = 3, 4
_CLOSED = _NONE = _UNKNOWN = -1

# The slots of `_Findings.state`. _FIRST is the current document's first row.
_COUNT, _FIRST, _INNERMOST, _OPEN_ISOLATES, _PARAGRAPH_END, _HAS_RIGHT_TO_LEFT, _SLOTS = range(7)

_LF = ord("\n")
_PARAGRAPH_SEPARATOR = ord("\N{PARAGRAPH SEPARATOR}")
_BYTES_PER_ROW, _GROWTH = 256, 8


class _Findings(NamedTuple):
    rows: Int32s
    state: Int64s


def scan(texts: Texts) -> Rows:
    """Each document's observations, in order and without overlaps: fields KIND, START and END."""
    room = len(texts.data) // _BYTES_PER_ROW + BLOCK
    firsts = np.zeros(texts.size + 1, np.int64)
    fields = np.empty((_ROW_FIELDS, room), np.int32)
    while not _scan(texts, load_traits(), _Findings(fields, np.zeros(_SLOTS, np.int64)), firsts):
        fields = np.empty((_ROW_FIELDS, fields.shape[1] * _GROWTH), np.int32)
    return Rows.sealed(fields[:_OUTER, : firsts[-1]].copy(), firsts)


def security_observations_of(doc: "TextDocument") -> list[SecurityObservation]:
    return observations_from(scan(Texts.of([doc.normalized])).document(0))


@kernel
def _scan(texts: Texts, traits: Int32s, findings: _Findings, firsts: Int64s) -> bool:
    """Fill `findings` and `firsts`, or return False if there is too little room."""
    state = findings.state
    for document in range(len(firsts) - 1):
        state[_FIRST], state[_PARAGRAPH_END], state[_HAS_RIGHT_TO_LEFT] = state[_COUNT], _NONE, _UNKNOWN
        data = texts.data[texts.offsets[document] : texts.offsets[document + 1]]
        done = 0
        while True:
            position = next_suspect(data, done, traits)
            if position == len(data):
                break
            if state[_COUNT] == findings.rows.shape[1]:
                return False
            if traits_at(data, position, traits) & ROLE:
                done = _judge_control(data, position, traits, findings)
            else:
                done = _judge_word(data, position, done, traits, findings)
        _drop_closed(findings)
        firsts[document + 1] = state[_COUNT]
    return True


@step
def _judge_word(data: Bytes, position: int, floor: int, traits: Int32s, findings: _Findings) -> int:
    start, end = word_around(data, position, floor, traits)
    if is_confusable(data, start, end, traits):
        _add(findings, MIXED_SCRIPT_CONFUSABLE, start, end)
    return end


@step
def _judge_control(data: Bytes, position: int, traits: Int32s, findings: _Findings) -> int:
    """Judge what starts at `position`, and return its end."""
    scalar, width = scalar_at(data, position)
    role, end = traits[scalar] & ROLE, position + width
    if role == ESCAPE:
        end = escape_end(data, position)
        _add(findings, TERMINAL_ESCAPE, position, end)
    elif role == TAG:
        end = flag_end(data, position)
        if end == position:
            end = tags_end(data, position, traits)
            _add(findings, TAG_CHARACTERS, position, end)
    elif role < DIRECTION_MARK:
        if not has_a_purpose(data, position, traits):
            _add(findings, INVISIBLE, position, end)
    elif role == DIRECTION_MARK or not _nest(data, position, end, traits, findings):
        if findings.state[_HAS_RIGHT_TO_LEFT] == _UNKNOWN:
            findings.state[_HAS_RIGHT_TO_LEFT] = has_right_to_left(data, traits)
        if not findings.state[_HAS_RIGHT_TO_LEFT] or is_inside_a_run(data, position, width, traits):
            _add(findings, INVISIBLE, position, end)
    return end


@subroutine
def _nest(data: Bytes, start: int, end: int, traits: Int32s, findings: _Findings) -> bool:
    """Open or close an embedding or an isolate, as UAX #9 does. False if there is nothing to close."""
    rows, state = findings.rows, findings.state
    role = traits_at(data, start, traits) & ROLE
    if start > state[_PARAGRAPH_END]:
        state[_INNERMOST], state[_OPEN_ISOLATES], state[_PARAGRAPH_END] = _NONE, 0, _paragraph_end(data, end)
    if role in (EMBEDDING, ISOLATE):
        rows[_OUTER, state[_COUNT]], state[_INNERMOST] = state[_INNERMOST], state[_COUNT]
        state[_OPEN_ISOLATES] += role == ISOLATE
        _add(findings, UNCLOSED_BIDI, start, end)
        return True
    if role == ISOLATE_END and not state[_OPEN_ISOLATES]:
        return False
    while state[_INNERMOST] != _NONE:
        row = state[_INNERMOST]
        is_isolate = traits_at(data, rows[START, row], traits) & ROLE == ISOLATE
        if is_isolate and role == EMBEDDING_END:
            break
        rows[KIND, row], state[_INNERMOST] = _CLOSED, rows[_OUTER, row]
        state[_OPEN_ISOLATES] -= is_isolate
        if is_isolate or role == EMBEDDING_END:
            return True
    return False


@step
def _paragraph_end(data: Bytes, position: int) -> int:
    while position < len(data):
        scalar, width = scalar_at(data, position)
        if scalar in (_LF, _PARAGRAPH_SEPARATOR):
            break
        position += width
    return position


@subroutine
def _add(findings: _Findings, kind: int, start: int, end: int) -> None:
    """Add a row. A run of invisible scalars is one observation."""
    rows, row = findings.rows, findings.state[_COUNT]
    follows_another = row > findings.state[_FIRST] and rows[END, row - 1] == start
    if kind == INVISIBLE and follows_another and rows[KIND, row - 1] == INVISIBLE:
        rows[END, row - 1] = end
    else:
        rows[KIND, row], rows[START, row], rows[END, row] = kind, start, end
        findings.state[_COUNT] += 1


@step
def _drop_closed(findings: _Findings) -> None:
    rows, state = findings.rows, findings.state
    kept = state[_FIRST]
    for row in range(state[_FIRST], state[_COUNT]):
        for field in range(_OUTER):
            rows[field, kept] = rows[field, row]
        kept += rows[KIND, row] != _CLOSED
    state[_COUNT] = kept
