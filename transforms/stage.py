"""What the stages share: the batch's type and coder, and counting."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TypeAlias

import apache_beam as beam
import pyarrow as pa
from apache_beam.metrics import Metrics
from apache_beam.pvalue import PCollection
from apache_beam.typehints import TypeCheckError

from bytecite.errors import Errors, IngestError
from bytecite.schemas.batches import WAYS_IN, require, with_errors

Batch: TypeAlias = pa.RecordBatch
NAMESPACE = "bytecite"


class BatchCoder(beam.coders.Coder):
    """Arrow's stream format. Beam samples element sizes, and would pickle batches to learn them."""

    def encode(self, batch: Batch) -> bytes:
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, batch.schema) as stream:
            stream.write_batch(batch)
        return bytes(sink.getvalue())

    def decode(self, encoded: bytes) -> Batch:
        return pa.ipc.open_stream(encoded).read_next_batch()

    def estimate_size(self, batch: Batch) -> int:
        return int(batch.get_total_buffer_size())

    def to_type_hint(self) -> type:
        return Batch  # type: ignore[no-any-return]


beam.coders.registry.register_coder(Batch, BatchCoder)


class Advising(beam.PTransform):
    """A transform that adds, to Beam's complaint about its input type, which transform is missing."""

    advice = WAYS_IN

    def type_check_inputs(self, elements: PCollection[object]) -> None:
        try:
            super().type_check_inputs(elements)
        except TypeCheckError as error:
            raise TypeCheckError(f"{error}. {self.advice}") from None


class Stage(Advising):
    """A transform from batches to batches that is one DoFn."""

    def __init__(self, fn: "StageFn") -> None:
        super().__init__()
        self._fn = fn

    def expand(self, batches: PCollection[Batch]) -> PCollection[Batch]:
        return batches | beam.ParDo(self._fn)


class StageFn(beam.DoFn):
    """A DoFn from batches to batches."""

    needs = "source"
    """A column that the stage before it adds."""
    adds_once: str | None = None
    """A column that later stages build on, so that computing it again would leave theirs wrong."""

    def process(self, batch: Batch) -> Iterator[Batch]:
        stage = type(self).__name__.removesuffix("Fn")
        require(batch, self.needs, stage)
        if self.adds_once in batch.schema.names:
            raise ValueError(f"These batches have been through {stage} already. It runs only once.")
        if len(batch):
            yield from self.apply(batch)

    def apply(self, batch: Batch) -> Iterable[Batch]:
        raise NotImplementedError


def reject(batch: Batch, errors: Errors) -> Batch:
    """Reject rows, and count each under its code."""
    count_rejects(errors.values())
    return with_errors(batch, errors)


def count_rejects(errors: Iterable[IngestError]) -> None:
    for code, number in Counter(error.code for error in errors).items():
        count(f"rejected_{code}", number)


def count(name: str, number: int) -> None:
    Metrics.counter(NAMESPACE, name).inc(number)
