"""What is particular to Pub/Sub: a subscription's own deadline."""

from contextlib import closing

from bytecite.sources.buses import pubsub
from bytecite.sources.buses.address import Address
from tests.sources.buses.servers import on, wait_until


@on("pubsub")
def test_a_dead_consumers_messages_come_back_long_before_the_subscriptions_deadline(bus, monkeypatch):
    monkeypatch.setattr(pubsub, "_LEASE_SECONDS", 1)
    bus.ack_deadline_seconds = 600
    bus.publish([b"one"])
    for _ in range(2):
        with closing(pubsub.PubSub(Address.parse(bus.url), "bytecite")) as subscription:
            wait_until(subscription.fetch, seconds=30)
    assert bus.unacknowledged() == 1
