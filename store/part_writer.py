"""Writing parts into a writer's staging folder."""

import functools
import json
import secrets
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from isal import isal_zlib

from bytecite.columns.arrow import numbers_from_arrow
from bytecite.schemas.tables import TABLES
from bytecite.store.manifest import Part
from bytecite.store.objects import Objects
from bytecite.store.part_reader import footer_crc32

ROW_GROUP_BYTES = 1 << 20
FENCES = b"fences"
"""In an index run's metadata: the first and last key of each row group."""

_INDEX_ROW_GROUP_BYTES = 160 << 10
_FEW_VALUES = {
    *("recipe_id", "method_id", "policy_id", "settings_id", "offsets_in", "fingerprint", "code", "message"),
    *("uri", "stage", "label", "method_release", "kind", "language", "tokenizer", "group"),
}


class PartWriter:
    """Builds one part in memory, in row groups of about ROW_GROUP_BYTES."""

    def __init__(self, table: str) -> None:
        self.table, self.rows, self.raw_size = table, 0, 0
        self._sink = pa.BufferOutputStream()
        self._file = pq.ParquetWriter(self._sink, TABLES[table], **_options(table))
        self._waiting: list[pa.Table] = []
        self._waiting_size = 0
        self._fences: list[list[int]] = []
        self._target = _INDEX_ROW_GROUP_BYTES if table == "index" else ROW_GROUP_BYTES

    def write(self, rows: pa.Table) -> None:
        if not len(rows):
            return
        size = rows.nbytes
        self.rows, self.raw_size = self.rows + len(rows), self.raw_size + size
        self._waiting.append(rows)
        self._waiting_size += size
        if self._waiting_size >= self._target * 3 // 4:
            self._write_waiting()

    def stage(self, objects: Objects, writer_id: str, *, durable: bool = True) -> Part:
        """Finish the part and store it under `writer_id`'s staging folder."""
        self._write_waiting()
        if self._fences:
            self._file.add_key_value_metadata({FENCES: json.dumps(self._fences)})
        self._file.close()
        data = self._sink.getvalue()
        name = f"{writer_id}-{secrets.token_hex(8)}"
        checksums = isal_zlib.crc32(data), footer_crc32(pa.BufferReader(data))
        part = Part(self.table, name, self.rows, data.size, self.raw_size, *checksums)
        objects.write(part.staged_path, data, durable=durable)
        return part

    def _write_waiting(self) -> None:
        if self._waiting:
            rows = pa.concat_tables(self._waiting)
            row_groups = max(round(self._waiting_size / self._target), 1)
            stride = -(-len(rows) // row_groups)
            self._file.write_table(rows, row_group_size=stride)
            if self.table == "index":
                keys = numbers_from_arrow(rows["key"])
                self._fences += [
                    [keys.item(at), keys[at : at + stride].item(-1)] for at in range(0, len(keys), stride)
                ]
            self._waiting, self._waiting_size = [], 0


@functools.cache
def _options(table: str) -> dict[str, Any]:
    sink = pa.BufferOutputStream()
    pq.ParquetWriter(sink, TABLES[table]).close()
    leaves = list(pq.read_metadata(sink.getvalue()).schema)
    repetitive = [leaf.path for leaf in leaves if leaf.name in _FEW_VALUES]
    numbers = [
        leaf.path for leaf in leaves if leaf.physical_type.startswith("INT") and leaf.path not in repetitive
    ]
    return {
        "compression": "zstd",
        "compression_level": 1,
        "use_dictionary": repetitive,
        "column_encoding": dict.fromkeys(numbers, "DELTA_BINARY_PACKED"),
        "write_statistics": False,  # they would copy content, and no column is sorted
        "write_page_checksum": True,
        "write_batch_size": 16_384,
    }
