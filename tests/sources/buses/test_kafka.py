"""What is particular to Kafka: its settings, and records without a value."""

import os
from contextlib import closing
from pathlib import Path

import pytest

from bytecite.sources.buses.address import Address
from bytecite.sources.buses.bus import BusError
from bytecite.sources.buses.kafka import CONFIG_VARIABLE, Kafka
from tests.sources.buses.servers import on


def configure(text):
    Path(os.environ[CONFIG_VARIABLE]).write_bytes(text.encode())


def first_fetch(url):
    with closing(Kafka(Address.parse(url), "bytecite")) as topic:
        return next(filter(None, (topic.fetch() for _ in range(600))))


@on("kafka")
def test_a_record_without_a_value_is_an_empty_message(bus):
    bus.publish([None])
    assert first_fetch(bus.url).payloads == [b""]


@on("kafka")
def test_settings_cannot_make_the_client_commit_by_itself(bus):
    configure("\ufeff# ours\r\n\r\nenable.auto.commit = true\r\n")
    bus.publish([b"one"])
    first_fetch(bus.url)
    assert bus.unacknowledged() == 1


@on("kafka")
@pytest.mark.parametrize(
    ("line", "cause"), [("sasl.password secret=", "line 1"), ("sasl.pasword=secret", "sasl.pasword")]
)
def test_a_wrong_setting_is_named_without_its_value(bus, line, cause):
    configure(line)
    with pytest.raises(BusError, match=cause) as refusal:
        first_fetch(bus.url)
    assert "secret" not in str(refusal.value).replace(os.environ[CONFIG_VARIABLE], "")
