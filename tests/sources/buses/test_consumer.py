"""What every bus promises, through a `Consumer`."""

import time
from contextlib import closing

import pytest

from bytecite.sources.buses import consumer as limits
from bytecite.sources.buses import jetstream, link, pubsub
from bytecite.sources.buses.address import Address, Membership
from bytecite.sources.buses.bus import FETCH_MESSAGES, BusError, BusUnreachable
from bytecite.sources.buses.consumer import Consumer
from tests.sources.buses.servers import on, texts, wait_until

pytestmark = pytest.mark.timeout(120)


@pytest.fixture
def short_leases(monkeypatch):
    monkeypatch.setattr(jetstream, "_LEASE_SECONDS", 1.5)
    monkeypatch.setattr(pubsub, "_LEASE_SECONDS", 2)


def join(url, **options):
    return closing(Consumer(Membership(Address.parse(url), **options)))


def read(consumer, count, after=0, acknowledge=False):
    """At least `count` distinct messages by URI, and the number of the last delivery."""
    messages = {}
    while len(messages) < count:
        if taken := consumer.take(after, 1):
            messages.update(zip(taken.uris, taken.payloads, strict=True))
            after = taken.through
            consumer.acknowledge(after if acknowledge else 0)
    return messages, after


@on()
def test_what_was_not_acknowledged_comes_again_at_the_same_place(bus):
    bus.publish(texts(30))
    with join(bus.url) as consumer:
        stored, through = read(consumer, 30)
        bus.publish(texts(20, first=30))
        held, _ = read(consumer, 20, through)
        assert bus.unacknowledged() == 50
        consumer.acknowledge(through)
    assert sorted(stored.values()) == sorted(texts(30))
    assert all(uri.startswith(f"{bus.url}/") for uri in stored)
    wait_until(lambda: bus.unacknowledged() == 20)
    with join(bus.url) as consumer:
        assert read(consumer, 20)[0] == held


@on("nats", "kafka")
def test_a_new_group_starts_at_the_oldest_message(bus):
    bus.publish(texts(10))
    with join(bus.url) as consumer:
        first, _ = read(consumer, 10, acknowledge=True)
    with join(bus.url, group="other") as consumer:
        assert read(consumer, 10)[0] == first


@on()
def test_reading_stops_while_nothing_is_stored(bus, monkeypatch):
    monkeypatch.setattr(limits, "HELD_MESSAGES", 100)
    count = 3 * FETCH_MESSAGES
    bus.publish(texts(count))
    with join(bus.url) as consumer:
        read(consumer, 100)
        time.sleep(0.5)
        assert len(consumer.take(0, 0).uris) < 100 + FETCH_MESSAGES
        assert len(read(consumer, count, acknowledge=True)[0]) == count


@on("nats", "pubsub")
def test_large_messages_are_held_within_a_bound_on_bytes(bus):
    bus.publish([bytes([65 + number]) * 1_000_000 for number in range(30)])
    with join(bus.url) as consumer:
        held, through = read(consumer, 8)
        while taken := consumer.take(through, 0.5):
            held.update(zip(taken.uris, taken.payloads, strict=True))
            through = taken.through
        assert len(held) < 20
        assert len(read(consumer, 30, acknowledge=True)[0]) == 30


@on("nats", "pubsub")
def test_a_slow_commit_keeps_its_messages_from_other_members(bus, short_leases):
    bus.publish(texts(10))
    with join(bus.url) as slow:
        _, through = read(slow, 10)
        with join(bus.url) as other:
            assert other.take(0, 3) is None
        assert slow.take(through, 0) is None


@on()
def test_a_restart_of_the_broker_is_survived_and_is_not_idleness(bus, caplog):
    with join(bus.url, until_idle=1.5) as consumer:
        bus.publish(texts(10))
        before, through = read(consumer, 10)
        bus.kill()
        consumer.acknowledge(through)
        wait_until(lambda: "Trying again" in caplog.text)
        time.sleep(2)
        assert not consumer.is_finished
        bus.start()
        bus.publish(texts(10, first=10))
        after = {}
        while not set(texts(10, first=10)) <= set(after.values()):
            after |= read(consumer, 1, acknowledge=True)[0]
    assert sorted((before | after).values()) == sorted(texts(20))


@on()
def test_an_idle_consumer_finishes_only_when_all_is_stored(bus):
    bus.publish(texts(5))
    with join(bus.url, until_idle=0.1) as consumer:
        _, through = read(consumer, 5)
        assert consumer.take(through, 0.4) is None
        assert not consumer.is_finished
        consumer.acknowledge(through)
        wait_until(lambda: consumer.is_finished)
    assert bus.unacknowledged() == 0


@on("nats")
def test_an_idle_consumer_waits_for_what_a_dead_one_held(bus, short_leases):
    bus.publish(texts(5))
    with closing(link.connect(Membership(Address.parse(bus.url)))) as dead:
        wait_until(dead.fetch)
    with join(bus.url, until_idle=0.1) as consumer:
        assert consumer.take(0, 30)


@on("nats", "kafka")
def test_lag_counts_the_messages_that_wait(bus, monkeypatch):
    monkeypatch.setattr(limits, "HELD_MESSAGES", 1)
    with join(bus.url) as consumer:
        consumer.take(0, 0)
        wait_until(lambda: consumer.lag == (0, 0))
        bus.publish(texts(3 * FETCH_MESSAGES))
        wait_until(lambda: (consumer.lag.messages or 0) >= FETCH_MESSAGES)


@on()
def test_an_unknown_name_is_refused_at_once(bus):
    with pytest.raises(BusError, match=r"/absent: \w+ not found"):
        join(bus.url.replace("/docs", "/absent"))


@on()
def test_a_broker_that_is_not_there_is_refused_at_once(bus):
    bus.kill()
    with pytest.raises(BusUnreachable, match="cannot reach"):
        join(bus.url)


@on("nats")
def test_a_stream_that_is_made_again_has_new_places_and_loses_nothing(bus):
    bus.publish(texts(5))
    with join(bus.url) as consumer:
        old, through = read(consumer, 5)
        bus.delete()
        bus.create()
        bus.publish(texts(5))
        new, _ = read(consumer, 5, through)
        consumer.acknowledge(through)
    assert not old.keys() & new.keys()
    assert bus.unacknowledged() == 5


@on("nats")
def test_a_stream_that_stays_deleted_is_an_error(bus, monkeypatch):
    monkeypatch.setattr(link, "REFUSAL_SECONDS", 0.1)
    with join(bus.url) as consumer:
        bus.delete()
        with pytest.raises(BusError, match="stream not found"):
            consumer.take(0, 30)
