"""Kafka, through a consumer group whose offsets only `acknowledge` moves."""

import logging
import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bytecite.extras import import_extra
from bytecite.sources.buses.address import Address
from bytecite.sources.buses.bus import (
    FETCH_MESSAGES,
    FETCH_WAIT_SECONDS,
    REQUEST_SECONDS,
    BusError,
    BusUnreachable,
    Fetched,
)

kafka = import_extra("confluent_kafka", "kafka")
_Error = kafka.KafkaError

CONFIG_VARIABLE = "BYTECITE_KAFKA_CONFIG"

_DEFAULTS = {
    "client.id": "bytecite",
    "auto.offset.reset": "earliest",
    "session.timeout.ms": 6000,  # the least that a broker allows unless it is told otherwise
    "heartbeat.interval.ms": 1000,
    "fetch.wait.max.ms": 100,
    "fetch.queue.backoff.ms": 20,
    "fetch.max.bytes": 8 << 20,
    "queued.max.messages.kbytes": 16 << 10,
    "log_level": 0,  # librdkafka's log lines name users and servers, and would bypass `logging`
}
_REQUIRED = {"enable.auto.commit": False, "enable.partition.eof": True}
_REBALANCING = (
    _Error.REBALANCE_IN_PROGRESS,
    _Error.ILLEGAL_GENERATION,
    _Error.UNKNOWN_MEMBER_ID,
    _Error._ASSIGNMENT_LOST,
)
_UNKNOWN_TOPIC = (_Error.UNKNOWN_TOPIC_OR_PART, _Error._UNKNOWN_TOPIC, _Error._UNKNOWN_PARTITION)
_BAD_CREDENTIALS = (_Error._AUTHENTICATION, _Error._SSL, _Error.SASL_AUTHENTICATION_FAILED)
_NO_ANSWER = (_Error._TRANSPORT, _Error._TIMED_OUT, _Error._WAIT_COORD, _Error._RESOLVE)

_log = logging.getLogger(__name__)


class Kafka:
    """A `Bus`. A receipt gives, for each partition, the offset after the last message."""

    lease_seconds = math.inf  # librdkafka's own heartbeats keep the partitions

    def __init__(self, address: Address, group: str) -> None:
        self._address = address
        self._positions: dict[int, int | None] | None = None  # of the assigned partitions, once known
        self._is_cut_off = False
        self._refusal: Any = None
        settings = {**_DEFAULTS, "bootstrap.servers": address.servers, **_user_settings(), **_REQUIRED}
        try:
            self._client = kafka.Consumer({**settings, "group.id": group, "error_cb": self._note_error})
        except kafka.KafkaException as error:
            raise BusError(f"{CONFIG_VARIABLE}: {error.args[0].str()}") from None
        try:
            with self._explained():
                self._check_topic()
                self._client.subscribe([address.name], on_assign=self._assign, on_revoke=self._revoke)
        except BaseException:
            self.close()
            raise

    def fetch(self) -> Fetched | None:
        with self._explained():
            if self._is_cut_off:
                self._check_topic()
            first = self._client.poll(FETCH_WAIT_SECONDS)
            events = [] if first is None else [first, *self._client.consume(FETCH_MESSAGES - 1, 0)]
            messages = [event for event in events if self._is_message(event)]
        if not messages:
            return None
        # A topic that is made again reuses offsets, which the messages' times tell apart.
        times = [max(message.timestamp()[1], 0) for message in messages]
        topic = str(self._address)
        uris = [
            f"{topic}/{message.partition()}/{message.offset()}-{time}"
            for message, time in zip(messages, times, strict=True)
        ]
        receipt = {message.partition(): message.offset() + 1 for message in messages}
        payloads = [message.value() or b"" for message in messages]
        return Fetched(uris, payloads, times[-1] / 1000 or None, receipt)

    def acknowledge(self, receipts: Sequence[dict[int, int]]) -> None:
        ends = {partition: end for receipt in receipts for partition, end in receipt.items()}
        offsets = [kafka.TopicPartition(self._address.name, *place) for place in ends.items()]
        with self._explained():
            try:
                self._client.commit(offsets=offsets, asynchronous=False)
            except kafka.KafkaException as error:
                if error.args[0].code() not in _REBALANCING:
                    raise
                _log.debug("The group is rebalancing, so stored messages will be delivered again.")

    def extend(self, receipts: Sequence[dict[int, int]]) -> None:
        """Kafka leases partitions, not messages."""

    def release(self, receipts: Sequence[dict[int, int]]) -> None:
        """Leaving the group hands on every offset that was not committed."""

    def backlog(self) -> int | None:
        if self._positions is None or self.is_joining():
            return None
        with self._explained():
            return sum(max(self._end_of(number) - (at or 0), 0) for number, at in self._positions.items())

    def is_joining(self) -> bool:
        return self._positions is None or None in self._positions.values()

    def close(self) -> None:
        self._client.close()

    def _end_of(self, partition: int) -> int:
        place = kafka.TopicPartition(self._address.name, partition)
        return int(self._client.get_watermark_offsets(place, cached=True)[1])

    def _is_message(self, event: Any) -> bool:
        """Note how far a message or an end-of-partition event has come, and raise any other event."""
        error = event.error()
        if error and error.code() != _Error._PARTITION_EOF:
            raise kafka.KafkaException(error)
        if self._positions and event.partition() in self._positions:
            self._positions[event.partition()] = event.offset() + (0 if error else 1)
        return not error

    def _assign(self, _client: Any, partitions: list[Any]) -> None:
        self._positions = (self._positions or {}) | {place.partition: None for place in partitions}

    def _revoke(self, _client: Any, partitions: list[Any]) -> None:
        revoked = {place.partition for place in partitions}
        self._positions = {n: at for n, at in (self._positions or {}).items() if n not in revoked} or None

    def _note_error(self, error: Any) -> None:
        self._is_cut_off |= error.code() == _Error._ALL_BROKERS_DOWN
        if error.code() in _BAD_CREDENTIALS:
            self._refusal = error

    def _check_topic(self) -> None:
        name = self._address.name
        try:
            error = self._client.list_topics(name, timeout=REQUEST_SECONDS).topics[name].error
        except kafka.KafkaException as failure:
            self._client.poll(0)  # runs `_note_error`, which may learn a better cause than a timeout
            error = self._refusal or failure.args[0]
        if error:
            raise kafka.KafkaException(error)
        self._is_cut_off = False

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except kafka.KafkaException as failure:
            raise self._explain(failure.args[0]) from None

    def _explain(self, error: Any) -> BusError:
        if error.code() in _UNKNOWN_TOPIC:
            return BusError(f"{self._address}: topic not found. Check the name, or create the topic.")
        if error.code() in _NO_ANSWER:
            return BusUnreachable(
                f"{self._address}: cannot reach a Kafka broker ({error.name()}). "
                "Check the address, and that it runs."
            )
        return BusError(
            f"{self._address}: Kafka refused the request ({error.name()}). "
            f"Check the group's rights, and the settings in the file that {CONFIG_VARIABLE} names."
        )


def _user_settings() -> dict[str, str]:
    """Read librdkafka's properties from a file of KEY=VALUE lines. No error repeats a line."""
    path = os.environ.get(CONFIG_VARIABLE)
    if not path:
        return {}
    try:
        lines = Path(path).read_text("utf-8-sig", "replace").splitlines()
    except OSError as error:
        raise BusError(f"{CONFIG_VARIABLE} must be the path of a file: {error.strerror}.") from None
    settings = {}
    for number, line in enumerate(map(str.strip, lines), 1):
        if line and not line.startswith("#"):
            key, is_setting, value = line.partition("=")
            if not is_setting or len(key.split()) != 1:
                raise BusError(f"{path}: line {number} is not of the form KEY=VALUE.")
            settings[key.strip()] = value.strip()
    return settings
