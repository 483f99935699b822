"""What the stages share: the batch's type and coder, and counting."""

from collections import Counter
from collections.abc import Iterable, Iterator

import apache_beam as beam
import pyarrow as pa
from apache_beam.metrics import Metrics

from bytecite.errors import Errors, IngestError
from bytecite.schemas.batches import require, with_errors

Batch = pa.RecordBatch
NAMESPACE = "bytecite"


class BatchCoder(beam.coders.Coder):
    """Arrow's stream format. Beam samples every stage's element sizes, and would pickle batches to learn them."""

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


class StageFn(beam.DoFn):
    """A DoFn from batches to batches. `needs` is a column that the stage before it adds."""

    needs = "source"

    def process(self, batch: Batch) -> Iterator[Batch]:
        require(batch, self.needs, type(self).__name__.removesuffix("Fn"))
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
