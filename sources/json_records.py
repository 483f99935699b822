"""JSON objects to texts, ids and kept fields, for lines of JSONL and for messages."""

import os
from itertools import repeat

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from bytecite.boundary.utf8 import BOM
from bytecite.columns.arrow import texts_to_arrow
from bytecite.columns.texts import Bytes, Int64s, Texts, frozen
from bytecite.errors import Code, Errors, IngestError
from bytecite.kernels.simd import BLOCK
from bytecite.schemas.sources import SOURCES
from bytecite.sources.json_kernels import (
    END,
    KIND,
    LONE_SURROGATE,
    MISSING,
    NO_FAULT,
    NULL,
    OTHER,
    START,
    STRING,
    TEXT_FIELD,
    TOO_LONG,
    Scan,
    copy_values,
    scan_records,
)
from bytecite.sources.json_syntax import MAX_DEPTH
from bytecite.sources.options import ReadOptions
from bytecite.sources.records import Records, kept_fields, null_unless, record_too_large, text_fault

_TEXT_PROBLEMS = {
    MISSING: "is missing. Name the field that holds the text with --text-field.",
    NULL: "is null.",
    OTHER: "is not a string.",
    LONE_SURROGATE: "escapes half of a surrogate pair, which is not Unicode text.",
}
_SPACE = b" \t\r\n"


def parse_messages(messages: Texts, options: ReadOptions) -> Records:
    """Read one JSON object from each message. An error's offset counts from the start of its message."""
    starts = messages.offsets[:-1]
    return parse_records(messages.data, starts, messages.offsets[1:], np.zeros_like(starts), options)


def parse_records(
    data: Bytes, starts: Int64s, ends: Int64s, origins: Int64s, options: ReadOptions
) -> Records:
    """Read one JSON object from each range. In errors, a range's first byte has the offset in `origins`."""
    is_too_large = ends - starts > options.max_record_bytes
    scan = _scan(data, starts, np.where(is_too_large, starts, ends), options)
    is_sound = (scan.faults == NO_FAULT) & (scan.values[:, TEXT_FIELD, KIND] == STRING)
    ids = scan.values[:, options.field_names.index(options.id_field)].copy()
    errors = _text_errors(scan, origins, options)
    for row in np.flatnonzero(is_too_large | (scan.faults != NO_FAULT)).tolist():
        start, origin = starts.item(row), origins.item(row)
        if is_too_large[row]:
            errors[row] = record_too_large(options, origin)
            continue
        errors[row] = _syntax_error(data[start : ends[row]].tobytes(), scan.faults.item(row) - start, origin)
        if _first_invalid_byte(data[ids[row, START] : ids[row, END]].tobytes()) is not None:
            ids[row, KIND] = MISSING
    id_texts = _copied(data, ids)
    return Records(
        texts_to_arrow(_trimmed(scan.texts, scan.offsets), pa.large_binary()),
        null_unless(id_texts.sizes > 0, texts_to_arrow(id_texts, pa.string())),
        _fields(data, scan.values, is_sound, options),
        errors,
    )


def _scan(data: Bytes, starts: Int64s, ends: Int64s, options: ReadOptions) -> Scan:
    scan = Scan(
        texts=np.empty((ends - starts).sum() + BLOCK, np.uint8),
        offsets=np.zeros(len(starts) + 1, np.int64),
        values=np.zeros((len(starts), len(options.field_names), 3), np.int64),
        faults=np.full(len(starts), NO_FAULT, np.int64),
        closers=np.empty(MAX_DEPTH, np.uint8),
    )
    wanted = Texts.of([os.fsencode(name) for name in options.field_names])
    scan_records(data, frozen(starts), frozen(ends), wanted, options.policy.max_input_bytes, scan)
    return scan


def _fields(data: Bytes, values: Int64s, is_sound: NDArray[np.bool_], options: ReadOptions) -> pa.Array:
    kept = list(dict.fromkeys(options.keep_fields))
    if not kept:
        return pa.nulls(len(values), SOURCES.field("fields").type)
    values = values[:, [options.field_names.index(name) for name in kept]]
    is_kept = (values[:, :, KIND] > NULL) & is_sound[:, None]
    return kept_fields(kept, is_kept, texts_to_arrow(_copied(data, values[is_kept]), pa.string()))


def _copied(data: Bytes, values: Int64s) -> Texts:
    target = np.empty((values[:, END] - values[:, START]).sum() + BLOCK, np.uint8)
    offsets = np.zeros(len(values) + 1, np.int64)
    copy_values(data, np.ascontiguousarray(values), target, offsets)
    return _trimmed(target, offsets)


def _trimmed(room: Bytes, offsets: Int64s) -> Texts:
    """A view keeps all of its buffer alive, so texts that fill little of theirs are copied out."""
    used = room[: offsets[-1]]
    return Texts(frozen(used if 4 * len(used) > len(room) else used.copy()), frozen(offsets))


def _text_errors(scan: Scan, origins: Int64s, options: ReadOptions) -> Errors:
    """Sound JSON without a usable text. With the wrong --text-field, that is every record."""
    kinds = np.where(scan.faults == NO_FAULT, scan.values[:, TEXT_FIELD, KIND], STRING)
    errors = dict.fromkeys(np.flatnonzero(kinds == TOO_LONG).tolist(), options.policy.input_too_large())
    for kind, problem in _TEXT_PROBLEMS.items():
        rows, fault = np.flatnonzero(kinds == kind), text_fault(options, problem)
        alike = map(IngestError, repeat(fault.code), repeat(fault.message), origins[rows].tolist())
        errors.update(zip(rows.tolist(), alike, strict=True))
    return errors


def _syntax_error(record: bytes, fault: int, origin: int) -> IngestError:
    before, after = record[:fault].removeprefix(BOM).strip(_SPACE), record[fault:]
    invalid = _first_invalid_byte(record)
    if not after.strip(_SPACE) and before:
        message = "The record ends before its JSON does. It was cut short, or spans several lines."
    elif invalid is not None:
        message, fault = "The record is not valid UTF-8, as JSON must be.", invalid
    elif not before:
        message = "The record is not a JSON object. Write one object, in braces, for each record."
    elif before.endswith(b"}") and after.startswith(b"{"):
        message = "A second object follows the first. Only LF ends a line of JSONL."
    elif before.endswith((b"[", b":")) and after.startswith((b"[", b"{")):
        message = f"The record nests more than {MAX_DEPTH} levels deep."
    else:
        message = "The record is not valid JSON."
    return IngestError(Code.INVALID_RECORD, message, origin + fault)


def _first_invalid_byte(data: bytes) -> int | None:
    try:
        data.decode()
    except UnicodeDecodeError as error:
        return error.start
    return None
