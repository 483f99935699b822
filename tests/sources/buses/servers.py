"""Fixtures that start a bus. Each has `url`, `publish`, `unacknowledged`, `kill` and `start`."""

import os
import time
from contextlib import closing

import pytest

from tests.sources.buses.kafka_server import KafkaServer
from tests.sources.buses.nats_server import NatsServer
from tests.sources.buses.pubsub_server import PubSubServer

SERVERS = {"nats": NatsServer, "kafka": KafkaServer, "pubsub": PubSubServer}


@pytest.fixture
def bus(request, tmp_path, monkeypatch):
    """A server of the kind that `on` names, with this process and its children set up to reach it."""
    for name in [name for name in os.environ if name.startswith("NATS_")]:
        monkeypatch.delenv(name)
    with closing(SERVERS[request.param](tmp_path)) as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


def on(*kinds):
    """Run a test on these buses, or on all."""
    return pytest.mark.parametrize("bus", kinds or list(SERVERS), indirect=True)


def texts(count, first=0):
    return [
        f"This is message number {number} of the test.".encode() for number in range(first, first + count)
    ]


def wait_until(condition, seconds=120, pause=0.05):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(pause)
