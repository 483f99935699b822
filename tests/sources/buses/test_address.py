import pytest

from bytecite.sources.buses.address import Address, Membership


@pytest.mark.parametrize(
    ("url", "place"),
    [
        ("nats://Example.test/DOCS", "nats://example.test:4222/DOCS"),
        ("NATS://[::1]:4333/DOCS/", "nats://[::1]:4333/DOCS"),
        ("nats://user:sec/r@et#?@example.test:1/DOCS", "nats://example.test:1/DOCS"),
        ("nats://example.test/caf%C3%A9", "nats://example.test:4222/caf%C3%A9"),
        ("kafka://b.test:9093,a.test/my.topic", "kafka://a.test:9092,b.test:9093/my.topic"),
        ("pubsub://example.test:project/my-docs", "pubsub://example.test:project/my-docs"),
    ],
)
def test_a_bus_has_one_spelling_which_holds_no_credentials(url, place):
    address = Address.parse(url)
    assert str(address) == place
    assert "sec" not in repr(Membership(address))


@pytest.mark.parametrize(
    "url",
    [
        "amqp://user:secret@example.test/queue",
        "nats://user:secret@example.test",
        "nats://user:secret/DOCS",
        "nats://user:secret@example.test:99999/DOCS",
        "nats://user:secret@example.test/two.words",
        "nats://example.test/DOCS?token=secret",
        "kafka://user:secret@example.test/topic",
        "kafka://example.test/^secret.*",
        "pubsub://projects/secret/subscriptions/docs",
    ],
)
def test_a_wrong_url_is_refused_without_being_repeated(url):
    with pytest.raises(ValueError) as refusal:
        Address.parse(url)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    "options", [{"group": ""}, {"group": "a.b"}, {"until_idle": -1}, {"until_idle": float("nan")}]
)
def test_a_wrong_group_or_idle_time_is_refused(options):
    with pytest.raises(ValueError, match=r"group|idle"):
        Membership(Address.parse("nats://example.test/DOCS"), **options)
