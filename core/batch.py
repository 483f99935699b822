"""The boundary over many sources at once, and over one."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from bytecite.boundary.decode import decode
from bytecite.boundary.normalize import normalize
from bytecite.boundary.structure import find_structure
from bytecite.columns.texts import Texts
from bytecite.counts import Counts
from bytecite.document import TextDocument
from bytecite.errors import Errors, IngestError
from bytecite.policy import DEFAULT_POLICY, TextIngestPolicy, check_policy
from bytecite.recipe import check_format, is_cleaned, recipe_for, resolve_encoding

if TYPE_CHECKING:
    import pyarrow as pa

Outcome = TextDocument | IngestError


class DocumentBatch(Sequence[Outcome]):
    """Each item's document, or the error that rejected it. Python objects are made only on request."""

    def __init__(
        self, items: Any, policy: TextIngestPolicy, encoding: str | None, format: str, clean: bool
    ) -> None:
        if policy is not DEFAULT_POLICY:
            check_policy(policy)
        self.policy, self.format, self.clean = policy, check_format(format), is_cleaned(format, clean)
        self.sources, oversized = _as_texts(items, policy)
        self.decoded = decode(self.sources, policy, resolve_encoding(encoding), format == "html", oversized)
        self.normalized = normalize(self.decoded.chain, policy, format == "html", self.clean)
        self.structure = find_structure(self.normalized.mapped, policy)
        self.errors = self.decoded.errors | self.normalized.errors | self.structure.errors

    def __len__(self) -> int:
        return self.sources.size

    def __repr__(self) -> str:
        return f"<DocumentBatch of {len(self)}, {len(self.errors)} rejected>"

    @overload
    def __getitem__(self, index: int) -> Outcome: ...
    @overload
    def __getitem__(self, index: slice) -> list[Outcome]: ...
    def __getitem__(self, index: int | slice) -> Outcome | list[Outcome]:
        row = range(len(self))[index]
        if isinstance(row, range):
            return [self[number] for number in row]
        if row in self.errors:
            return self.errors[row]
        if row not in self._documents:  # kept, so that observations added to `batch[i]` stay there
            self._documents[row] = self.document(row, self.sources.document(row))
        return self._documents[row]

    @cached_property
    def _documents(self) -> dict[int, TextDocument]:
        return {}

    def document(self, row: int, source: bytes) -> TextDocument:
        """Make the document of a row that was not rejected."""
        texts, maps = self.normalized.mapped
        normalized = source if texts is self.sources else texts.document(row)
        scalars, graphemes, _ = self.normalized.clusters[:, row].tolist()
        crlf, bare_cr, nfc = self.normalized.rewrites[:, row].tolist()
        decoded = self.decoded.chain.texts.offsets
        sizes = len(source), decoded.item(row + 1) - decoded.item(row), len(normalized)
        counts = Counts(
            *sizes, scalars, graphemes, crlf, bare_cr, bool(nfc), bool(self.decoded.had_utf8_bom[row])
        )
        recipe = recipe_for(self.format, self.decoded.encodings[row], self.clean)
        rows = maps.document(row), self.structure.lines.document(row), self.structure.blocks.document(row)
        digest = self.decoded.digests[row].tobytes().hex()
        return TextDocument(normalized, digest, recipe, self.policy, counts, *rows, source)

    def to_arrow(self) -> "pa.Table":
        """A row for each item. A rejected one has its error, its digest if it has one, and nulls."""
        from bytecite.batch_columns import batch_to_arrow

        return batch_to_arrow(self)


def ingest_many(
    items: "Iterable[bytes] | pa.Array | pa.ChunkedArray",
    policy: TextIngestPolicy = DEFAULT_POLICY,
    *,
    encoding: str | None = None,
    format: str = "text",
    clean: bool = False,
) -> DocumentBatch:
    """Run `ingest` over a list of bytes or an Arrow binary array. Only a wrong argument raises."""
    return DocumentBatch(items, policy, encoding, format, clean)


def ingest(
    data: bytes,
    policy: TextIngestPolicy = DEFAULT_POLICY,
    *,
    encoding: str | None = None,
    format: str = "text",
    clean: bool = False,
) -> TextDocument:
    """Decode strictly, normalize with a map, and find lines and blocks; or raise `IngestError`."""
    batch = DocumentBatch([data], policy, encoding, format, clean)
    if batch.errors:
        raise batch.errors[0]
    return batch.document(0, bytes(data))


def _as_texts(items: Any, policy: TextIngestPolicy) -> tuple[Texts, Errors]:
    """Put the items in one buffer, without copying any that is over the limit."""
    if hasattr(items, "null_count"):
        from bytecite.columns.arrow import texts_from_arrow

        return texts_from_arrow(items), {}
    items = items if isinstance(items, list) else list(items)
    if not set(map(type, items)) <= {bytes, bytearray}:
        items = [_as_bytes(item) for item in items]
    offsets = Texts.offsets_for(items)
    errors: Errors = {}
    if offsets[-1] > policy.max_input_bytes:
        errors = dict.fromkeys(
            np.flatnonzero(np.diff(offsets) > policy.max_input_bytes).tolist(), policy.input_too_large()
        )
    if errors:
        return Texts.of([b"" if row in errors else item for row, item in enumerate(items)]), errors
    return Texts(np.frombuffer(b"".join(items), np.uint8), offsets), errors


def _as_bytes(item: Any) -> memoryview:
    if isinstance(item, str):
        raise TypeError("A source is bytes, not str. Read the file in binary mode, or call .encode().")
    return memoryview(item).cast("B")
