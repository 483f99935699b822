"""What is particular to NATS: credentials, TLS and consumers that exist already."""

import ssl
import subprocess
import traceback
from contextlib import closing

import pytest

from bytecite.sources.buses.address import Address
from bytecite.sources.buses.bus import BusError
from bytecite.sources.buses.jetstream import JetStream
from tests.needs import program
from tests.sources.buses.nats_server import NatsServer
from tests.sources.buses.servers import on

PASSWORD = "se/cr@et"


def first_fetch(url, group="bytecite"):
    with closing(JetStream(Address.parse(url), group)) as stream:
        fetched = next(filter(None, (stream.fetch() for _ in range(100))))
        stream.release([fetched.receipt])
        return fetched


def test_credentials_come_from_the_url_or_the_environment_and_go_nowhere_else(tmp_path, monkeypatch):
    flags = "--user", "us", "--pass", PASSWORD
    with closing(NatsServer(tmp_path, *flags, user="us", password=PASSWORD)) as server:
        server.publish([b"one"])
        wrong = server.url.replace("//", "//us:wrongword@")
        with pytest.raises(BusError, match="refused the credentials") as refusal:
            first_fetch(wrong)
        assert "wrongword" not in "".join(traceback.format_exception(refusal.value))
        [uri] = first_fetch(server.url.replace("//", "//us:se%2Fcr%40et@")).uris
        assert uri.startswith(f"{server.url}/1-")
        monkeypatch.setenv("NATS_USER", "us")
        monkeypatch.setenv("NATS_PASSWORD", PASSWORD)
        assert first_fetch(server.url).uris == [uri]


def test_a_tls_server_is_trusted_only_through_its_authority(tmp_path, monkeypatch):
    certificate, key = str(tmp_path / "certificate.pem"), str(tmp_path / "key.pem")
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    command = [program("openssl"), *request.split(), "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    flags = "--tls", "--tlscert", certificate, "--tlskey", key
    with closing(NatsServer(tmp_path, *flags, tls=ssl.create_default_context(cafile=certificate))) as server:
        server.publish([b"one"])
        with pytest.raises(BusError, match=r"TLS failed.*NATS_CA"):
            first_fetch(server.url)
        monkeypatch.setenv("NATS_CA", str(tmp_path / "absent.pem"))
        with pytest.raises(BusError, match="NATS_CA must be the path of a file"):
            first_fetch(server.url)
        monkeypatch.setenv("NATS_CA", certificate)
        assert first_fetch(server.url).payloads == [b"one"]


def test_a_message_larger_than_a_batch_is_delivered(tmp_path):
    (tmp_path / "nats.conf").write_text("max_payload: 16MB")
    with closing(NatsServer(tmp_path, "-c", str(tmp_path / "nats.conf"))) as server:
        server.publish([b"x" * (16 << 20)])
        assert len(first_fetch(server.url).payloads[0]) == 16 << 20


@on("nats")
def test_a_consumer_that_exists_keeps_its_settings(bus):
    bus.publish([b"one", b"two", b"three"])
    settings = {"durable_name": "ours", "deliver_policy": "last", "ack_wait": 20}
    bus.call(lambda client: client.jsm().add_consumer("docs", **settings))
    assert first_fetch(bus.url, "ours").payloads == [b"three"]
    assert bus.group("ours").config.ack_wait == 20


@on("nats")
def test_a_consumer_that_would_acknowledge_for_others_is_refused(bus):
    bus.call(lambda client: client.jsm().add_consumer("docs", durable_name="ours", ack_policy="all"))
    with pytest.raises(BusError, match="explicit acknowledgement"):
        first_fetch(bus.url, "ours")
