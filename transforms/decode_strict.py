"""The first stage."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from bytecite.batch_columns import SEGMENT_LIST, decoded_columns, null_at, segments_to_arrow
from bytecite.boundary.decode import decode
from bytecite.boundary.utf8 import HAS_NUL, MALFORMED, survey
from bytecite.columns.arrow import numbers_to_arrow, repeated, strings, texts_from_arrow, texts_to_arrow
from bytecite.encodings.labels import DECLARED
from bytecite.policy import DEFAULT_POLICY, TextIngestPolicy, check_policy
from bytecite.recipe import UTF8, check_format, resolve_encoding
from bytecite.schemas.batches import errors_of, split_by, with_columns, with_policy
from bytecite.transforms.stage import Batch, Stage, StageFn, count, count_rejects, reject


class DecodeStrict(Stage):
    """Hashes each source and decodes it, with no guess and no replacement character.

    Takes SOURCES batches and gives DECODED ones. `policy` holds for the later stages too. `format` is
    `auto` for what each source's name says. A source that cannot be decoded becomes a rejected row.
    """

    def __init__(
        self, policy: TextIngestPolicy = DEFAULT_POLICY, *, encoding: str | None = None, format: str = "auto"
    ) -> None:
        super().__init__(DecodeStrictFn(policy, encoding=encoding, format=format))


class DecodeStrictFn(StageFn):
    adds_once = "decoded"

    def __init__(
        self, policy: TextIngestPolicy = DEFAULT_POLICY, *, encoding: str | None = None, format: str = "auto"
    ) -> None:
        check_policy(policy)
        self._policy = policy
        self._encoding = None if encoding is None else resolve_encoding(encoding)
        self._format = None if format == "auto" else check_format(format)

    def apply(self, batch: Batch) -> Iterator[Batch]:
        count("sources", len(batch))
        chosen = {"encoding": self._encodings(batch)}
        if self._format:
            chosen["format"] = repeated(self._format, len(batch))
        for format, of_format in split_by(with_columns(batch, chosen), "format"):
            for encoding, alike in split_by(of_format, "encoding"):
                yield self._decode(alike, encoding or UTF8, format == "html")

    def _encodings(self, batch: Batch) -> pa.Array:
        """Each row's encoding, or null for UTF-8."""
        if self._encoding:  # a record's text is UTF-8 already, whatever its file was
            named = repeated(self._encoding, len(batch))
            is_field = pc.equal(batch["offsets_in"], "field").fill_null(False)
            return pc.if_else(is_field, pa.nulls(len(batch), pa.string()), named)
        remembered = batch["encoding"]
        if remembered.null_count == len(batch):
            return remembered
        findings = survey(texts_from_arrow(batch["source"]))[0]
        # Latin letters in UTF-16 are valid UTF-8, with NULs.
        is_not_utf8 = numbers_to_arrow(findings & (MALFORMED | HAS_NUL), pa.bool_())
        return pc.if_else(is_not_utf8, remembered, pa.nulls(len(batch), pa.string()))

    def _decode(self, batch: Batch, encoding: str, is_html: bool) -> Batch:
        sources, earlier = texts_from_arrow(batch["source"]), errors_of(batch)
        count_rejects(earlier.values())
        decoded = decode(sources, self._policy, encoding, is_html, earlier)
        texts, maps = decoded.chain
        columns = {
            "encoding": repeated(UTF8, len(batch)) if encoding == UTF8 else _resolved(decoded.encodings),
            **decoded_columns(sources, decoded),
            "decoded": texts_to_arrow(texts, pa.large_string()),
            "decoded_segments": segments_to_arrow(maps) if maps else pa.nulls(len(batch), SEGMENT_LIST),
        }
        errors = {row: error for row, error in decoded.errors.items() if row not in earlier}
        return with_policy(reject(with_columns(batch, columns), errors), self._policy)


def _resolved(encodings: list[str]) -> pa.Array:
    """Null for a row that was rejected before its declaration was read."""
    return null_at(strings(encodings), (row for row, name in enumerate(encodings) if name == DECLARED))
