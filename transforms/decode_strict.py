"""The first stage."""

from collections.abc import Iterator

import apache_beam as beam
import pyarrow as pa
import pyarrow.compute as pc
from apache_beam.pvalue import PCollection

from bytecite.batch_columns import SEGMENT_LIST, decoded_columns, segments_to_arrow
from bytecite.boundary.decode import decode
from bytecite.boundary.utf8 import MALFORMED, survey
from bytecite.columns.arrow import numbers_to_arrow, repeated, strings, texts_from_arrow, texts_to_arrow
from bytecite.policy import DEFAULT_POLICY, TextIngestPolicy
from bytecite.recipe import UTF8, check_format, resolve_encoding
from bytecite.schemas.batches import errors_of, split_by, with_columns, with_policy
from bytecite.transforms.stage import Batch, StageFn, count, count_rejects, reject


class DecodeStrict(beam.PTransform):
    """Hashes each source and decodes it, with no guess and no replacement character.

    Takes SOURCES batches and gives DECODED ones. `policy` holds for the later stages too. `format` is
    `auto` for what each source's name says. A source that cannot be decoded becomes a rejected row.
    """

    def __init__(
        self, policy: TextIngestPolicy = DEFAULT_POLICY, *, encoding: str | None = None, format: str = "auto"
    ) -> None:
        super().__init__()
        self._fn = DecodeStrictFn(policy, encoding=encoding, format=format)

    def expand(self, batches: PCollection[Batch]) -> PCollection[Batch]:
        return batches | beam.ParDo(self._fn)


class DecodeStrictFn(StageFn):
    def __init__(
        self, policy: TextIngestPolicy = DEFAULT_POLICY, *, encoding: str | None = None, format: str = "auto"
    ) -> None:
        policy.validate()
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
        is_malformed = numbers_to_arrow(survey(texts_from_arrow(batch["source"]))[0] & MALFORMED, pa.bool_())
        return pc.if_else(is_malformed, remembered, pa.nulls(len(batch), pa.string()))

    def _decode(self, batch: Batch, encoding: str, is_html: bool) -> Batch:
        sources, earlier = texts_from_arrow(batch["source"]), errors_of(batch)
        count_rejects(earlier.values())
        decoded = decode(sources, self._policy, encoding, is_html, earlier)
        texts, maps = decoded.chain
        columns = {
            "encoding": repeated(UTF8, len(batch)) if encoding == UTF8 else strings(decoded.encodings),
            **decoded_columns(sources, decoded),
            "decoded": texts_to_arrow(texts, pa.large_string()),
            "decoded_segments": segments_to_arrow(maps) if maps else pa.nulls(len(batch), SEGMENT_LIST),
        }
        errors = {row: error for row, error in decoded.errors.items() if row not in earlier}
        return with_policy(reject(with_columns(batch, columns), errors), self._policy)
