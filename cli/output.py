"""Printing: one JSON value, or text in which nothing from a document or a file name takes effect."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pyarrow as pa

_ROWS_AT_ONCE = 4096

# Controls, invisible format characters that reorder or hide text, and the surrogates of undecodable names.
_ACTIVE = re.compile(
    "[\0-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f\ud800-\udfff\ufeff\ufff9-\ufffb"
    "\U000e0000-\U000e007f]"
)


def safe(value: object, keep: str = "") -> str:
    """Spell out each character that a terminal would act on, except those in `keep`."""
    return _ACTIVE.sub(lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], str(value))


def print_json(value: Any) -> None:
    print(_inert_json(value))


def _inert_json(value: Any) -> str:
    """All in ASCII, so that it is as inert on a terminal as it is exact in a pipe."""
    return json.dumps(value).replace("\x7f", "\\u007f")


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns. A null is blank, and the last column is never padded."""
    lines = [
        [("" if cell is None else safe(cell)) for cell in row]
        for row in ([header] if header else []) + list(rows)
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip())


def complain(message: object) -> None:
    print(f"bytecite: {safe(message)}", file=sys.stderr)


def place_name(row: dict[str, Any]) -> str:
    return str(row["uri"]) if row["record"] is None else f"{row['uri']}#{row['record']}"


def size(count: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if count < 1000:
            return f"{count:.0f} {unit}" if unit == "B" else f"{count:.1f} {unit}"
        count /= 1000
    return f"{count:.1f} TB"


def rows_of(table: "pa.Table") -> Iterator[dict[str, Any]]:
    """A table's rows, without making them all at once."""
    for batch in table.to_batches(_ROWS_AT_ONCE):
        yield from batch.to_pylist()


def print_json_rows(rows: Iterable[Any]) -> None:
    """One JSON array, a row at a time."""
    print("[", end="")
    for number, row in enumerate(rows):
        print(",\n" * bool(number) + _inert_json(row), end="")
    print("]")
