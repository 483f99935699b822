"""Raw messages to a SOURCES batch."""

from collections.abc import Sequence

import pyarrow as pa

from bytecite.columns.arrow import strings, texts_to_arrow
from bytecite.columns.texts import Texts
from bytecite.errors import IngestError
from bytecite.schemas.sources import source_batch
from bytecite.sources.json_records import parse_messages
from bytecite.sources.options import ReadOptions


def message_batch(
    uris: Sequence[str], payloads: Sequence[bytes], json_fields: ReadOptions | None
) -> pa.RecordBatch:
    """Make a row of each message: of its text field if `json_fields` is given, or else of all its bytes."""
    messages = Texts.of(payloads)
    raw = texts_to_arrow(messages, pa.large_binary())
    places = strings(uris)
    if json_fields is None:
        return source_batch(raw, {}, uri=places, offsets_in="message", message=raw)
    records = parse_messages(messages, json_fields)
    # `offsets_in` is also what tells `reprocess` to read a quarantined message as JSON again.
    errors = {row: _without_offset(error) for row, error in records.errors.items()}
    return source_batch(
        records.texts,
        errors,
        uri=places,
        record=records.ids,
        fields=records.fields,
        offsets_in="field",
        message=raw,
    )


def _without_offset(error: IngestError) -> IngestError:
    """A fault in the JSON is not in the text field, so its place is given in words."""
    where = f" See byte {error.offset} of the message." if error.offset else ""
    return IngestError(error.code, error.message + where)
