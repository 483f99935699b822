"""Into batches, from a message bus."""

from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import apache_beam as beam
from apache_beam.io.unbounded_source import (
    CheckpointMark,
    ReadFromUnboundedSource,
    UnboundedReader,
    UnboundedSource,
)
from apache_beam.options.pipeline_options import DirectOptions
from apache_beam.pvalue import PBegin, PCollection
from apache_beam.utils.timestamp import MAX_TIMESTAMP, Timestamp

from bytecite.sources.buses.address import DEFAULT_GROUP, Address, Membership
from bytecite.sources.buses.members import consumer_by_id, joined
from bytecite.sources.buses.messages import message_batch
from bytecite.sources.options import ReadOptions
from bytecite.transforms.stage import Batch, BatchCoder

# The local runner ignores a source's request to pause, so the reader itself waits for messages.
_WAIT_SECONDS = 1


class ReadBus(beam.PTransform):
    """Reads a NATS stream, Kafka topic or Pub/Sub subscription as SOURCES batches, one a bundle.

    A batch is acknowledged when the runner finalizes its bundle, so on the local runner nothing may
    shuffle between this and the write. A message may come twice, with the same `uri`. Messages are text
    unless `json_fields` says how to read them as JSON; one that cannot be read becomes a rejected row.
    The collection ends after `until_idle` seconds without messages, if that is given.
    """

    def __init__(
        self,
        url: str,
        *,
        group: str = DEFAULT_GROUP,
        json_fields: ReadOptions | None = None,
        until_idle: float | None = None,
    ) -> None:
        super().__init__()
        self._source = BusSource(Membership(Address.parse(url), group, until_idle), json_fields)

    def expand(self, begin: PBegin) -> PCollection[Batch]:
        if begin.pipeline.options.view_as(DirectOptions).direct_num_workers != 1:
            raise ValueError(
                "With more than one worker, Beam's local runner ends an unbounded source early. "
                "Set --direct_num_workers=1, and start more processes in the same group."
            )
        return begin | self._source.read()


@dataclass
class BusSource(UnboundedSource):
    """The source behind `ReadBus`. With `max_bundles` it ends early, and another may take over."""

    membership: Membership
    json_fields: ReadOptions | None = None
    max_bundles: int | None = None

    def read(self) -> beam.PTransform:
        return ReadFromUnboundedSource(self, poll_interval=0, max_records_per_bundle=1)

    def split(self, desired_num_splits: int, options: Any = None) -> list["BusSource"]:
        return [self]

    def create_reader(self, options: Any, checkpoint_mark: "_Checkpoint | None") -> "_Reader":
        return _Reader(self, checkpoint_mark or _Checkpoint())

    def get_checkpoint_mark_coder(self) -> beam.coders.Coder:
        return beam.coders.PickleCoder()

    def default_output_coder(self) -> beam.coders.Coder:
        return BatchCoder()


@dataclass
class _Checkpoint(CheckpointMark):
    """How far one consumer's deliveries have been read. It holds no content and no receipt."""

    consumer_id: str = ""
    delivery: int = 0
    bundles: int = 0

    def finalize_checkpoint(self) -> None:
        if consumer := consumer_by_id(self.consumer_id):
            consumer.acknowledge(self.delivery)


class _Reader(UnboundedReader):
    """A place among the deliveries that a consumer holds. A retried bundle reads the same ones again."""

    def __init__(self, source: BusSource, checkpoint: _Checkpoint) -> None:
        self._source = source
        self._exits = ExitStack()
        self._consumer = self._exits.enter_context(joined(source.membership))
        # What another consumer held comes again from the bus.
        self._delivery = checkpoint.delivery if checkpoint.consumer_id == self._consumer.id else 0
        self._bundles = checkpoint.bundles
        self._read_at = Timestamp.now()

    def start(self) -> bool:
        return self.advance()

    def advance(self) -> bool:
        taken = None if self._is_spent() else self._consumer.take(self._delivery, _WAIT_SECONDS)
        self._read_at = max(self._read_at, Timestamp.now())
        if taken:
            self._batch = message_batch(taken.uris, taken.payloads, self._source.json_fields)
            self._delivery = taken.through
        return taken is not None

    def get_current(self) -> Batch:
        return self._batch

    def get_current_timestamp(self) -> Timestamp:
        return self._read_at

    def get_watermark(self) -> Timestamp:
        # Beam closes a reader before it finalizes its last checkpoint, so that one must have nothing to do.
        has_ended = self._consumer.is_finished or (
            self._is_spent() and self._consumer.is_stored(self._delivery)
        )
        return MAX_TIMESTAMP if has_ended else self._read_at

    def get_checkpoint_mark(self) -> _Checkpoint:
        self._bundles += 1
        return _Checkpoint(self._consumer.id, self._delivery, self._bundles)

    def close(self) -> None:
        self._exits.close()

    def _is_spent(self) -> bool:
        return self._source.max_bundles is not None and self._bundles >= self._source.max_bundles
