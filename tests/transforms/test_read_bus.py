"""`ReadBus` in a user's own pipeline."""

import threading

import apache_beam as beam
import pytest
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.testing.util import assert_that, equal_to

from bytecite.sources.buses.address import Address, Membership
from bytecite.sources.options import ReadOptions
from bytecite.transforms.read_bus import BusSource, ReadBus
from bytecite.transforms.to_documents import ToRejects
from tests.sources.buses import servers
from tests.sources.buses.servers import on, texts, wait_until

bus = servers.bus
pytestmark = pytest.mark.timeout(300)


def local_pipeline(**options):
    return beam.Pipeline("FnApiRunner", PipelineOptions([], streaming=True, **options))


def is_consuming():
    return any(thread.name == "bytecite-bus" for thread in threading.enumerate())


class FailToCommit(beam.DoFn):
    def start_bundle(self):
        self.has_batch = False

    def process(self, batch):
        self.has_batch = True

    def finish_bundle(self):
        if self.has_batch:
            raise OSError("the disk is full")


@on()
def test_every_message_is_read_and_acknowledged(bus):
    bus.publish(texts(100))
    with local_pipeline() as pipeline:
        batches = pipeline | ReadBus(bus.url, until_idle=0.3)
        assert_that(batches | beam.FlatMap(lambda batch: batch["source"].to_pylist()), equal_to(texts(100)))
    assert not is_consuming()
    wait_until(lambda: bus.unacknowledged() == 0)


@on("nats")
def test_a_message_that_is_not_json_is_a_rejected_row(bus):
    bus.publish([b'{"text": "fine"}', b"not JSON"])
    with local_pipeline() as pipeline:
        rejects = pipeline | ReadBus(bus.url, json_fields=ReadOptions(), until_idle=0.3) | ToRejects()
        assert_that(rejects | beam.MapTuple(lambda uri, error: error.code), equal_to(["InvalidRecord"]))


@on("nats")
def test_a_bundle_that_fails_to_commit_acknowledges_nothing(bus):
    bus.publish(texts(10))
    with pytest.raises(Exception, match="the disk is full"), local_pipeline() as pipeline:
        _ = pipeline | ReadBus(bus.url) | beam.ParDo(FailToCommit())
    wait_until(lambda: not is_consuming(), seconds=30)
    assert bus.unacknowledged() == 10


@on("nats")
def test_a_retried_bundle_reads_the_same_messages_and_a_later_checkpoint_covers_an_earlier(bus):
    source = BusSource(Membership(Address.parse(bus.url)))
    first = source.create_reader(None, None)
    bus.publish([b"one"])
    wait_until(first.advance)
    never_finalized = first.get_checkpoint_mark()
    bus.publish([b"two"])
    wait_until(first.advance)
    retry = source.create_reader(None, never_finalized)
    first.close()
    assert retry.start()
    assert retry.get_current()["source"].to_pylist() == [b"two"]
    assert bus.unacknowledged() == 2
    retry.get_checkpoint_mark().finalize_checkpoint()
    retry.close()
    wait_until(lambda: bus.unacknowledged() == 0)


@on("nats")
def test_several_local_workers_are_refused(bus):
    with pytest.raises(ValueError, match="direct_num_workers=1"):
        _ = local_pipeline(direct_num_workers=2) | ReadBus(bus.url)
