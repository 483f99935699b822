"""Raw messages to a SOURCES batch."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from bytecite.columns.arrow import labels_to_arrow, strings, texts_to_arrow
from bytecite.columns.texts import Texts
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
    is_unparsed = np.zeros(len(raw), np.int8)  # Such a row's error has an offset into its message.
    is_unparsed[list(records.errors)] = 1
    return source_batch(
        records.texts,
        records.errors,
        uri=places,
        record=records.ids,
        fields=records.fields,
        offsets_in=labels_to_arrow(("field", "message"), is_unparsed),
        message=raw,
    )
