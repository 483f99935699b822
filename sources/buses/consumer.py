"""A member of a group: it fetches ahead within a bound, and holds messages until they are stored."""

import math
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from bytecite.sources.buses.address import Membership
from bytecite.sources.buses.bus import FETCH_BYTES, FETCH_MESSAGES, FETCH_WAIT_SECONDS, Bus, BusError, Fetched
from bytecite.sources.buses.link import Link

TAKE_MESSAGES = 4 * FETCH_MESSAGES
# Room for one batch that is being stored and one that is being fetched.
HELD_MESSAGES = 2 * TAKE_MESSAGES
HELD_BYTES = 2 * FETCH_BYTES

_RENEWALS_PER_LEASE = 3
_GATHER_SECONDS = 0.01  # after a small fetch, so that a steady flow is not fetched message by message
_BACKLOG_SECONDS = 1
_STRAGGLER_SECONDS = 30  # how long an idle member waits for messages that another one holds


class Taken(NamedTuple):
    """Messages in the order of their delivery, and the number of the last delivery."""

    uris: list[str]
    payloads: list[bytes]
    through: int


class Lag(NamedTuple):
    """How many messages wait, and how old the latest fetch was. Either is None if it is not known."""

    messages: int | None = None
    seconds: float | None = None


@dataclass
class _Delivery:
    number: int
    fetched: Fetched
    size: int
    bus: Bus  # A receipt is good only on its own connection. After that, the bus delivers again.
    renewed: float


class Consumer:
    """Numbers deliveries from 1, and holds each until `acknowledge` reaches its number.

    Making one connects, or raises `BusError`. From then on only its own thread talks to the bus,
    and it fetches from the first `take` until it is idle or `is_asked_to_stop` says so.
    """

    def __init__(self, membership: Membership) -> None:
        self.id = uuid.uuid4().hex
        self.lag = Lag()
        self.is_asked_to_stop: Callable[[], bool] = lambda: False
        self._until_idle = membership.until_idle or math.inf
        self._link = Link(membership)
        self._changed = threading.Condition()
        self._held: deque[_Delivery] = deque()
        self._delivered = self._stored = 0
        self._is_wanted = self._has_stopped = self._is_closing = False
        self._failure: Exception | None = None
        self._busy_at = time.monotonic()
        self._counted_at = -math.inf
        self._thread = threading.Thread(target=self._serve, name="bytecite-bus", daemon=True)
        self._thread.start()

    def take(self, after: int, seconds: float) -> Taken | None:
        """Return a batch of the deliveries that follow number `after`, waiting so long for the first."""
        with self._changed:
            after, self._is_wanted = max(after, self._stored), True
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._delivered > after or self._has_stopped, seconds)
            if self._failure:
                raise self._failure
            following = [delivery for delivery in self._held if delivery.number > after]
        uris: list[str] = []
        payloads: list[bytes] = []
        size = 0
        for delivery in following:
            uris += delivery.fetched.uris
            payloads += delivery.fetched.payloads
            size, after = size + delivery.size, delivery.number
            if size >= FETCH_BYTES or len(uris) >= TAKE_MESSAGES:
                break
        return Taken(uris, payloads, after) if uris else None

    def acknowledge(self, through: int) -> None:
        """Let the bus forget every delivery up to number `through`."""
        with self._changed:
            self._stored = max(self._stored, through)
            self._changed.notify_all()

    def is_stored(self, number: int) -> bool:
        return number <= self._stored

    @property
    def is_finished(self) -> bool:
        """Whether it has stopped fetching, and all that it fetched is stored."""
        return self._has_stopped and not self._failure and self.is_stored(self._delivered)

    def close(self) -> None:
        """Send the last acknowledgements, give back what was not stored, and disconnect."""
        with self._changed:
            self._is_closing = True
            self._changed.notify_all()
        self._thread.join()

    def _serve(self) -> None:
        try:
            while not self._is_closing:
                with self._link.attempt():
                    self._step()
            if bus := self._link.bus:
                with suppress(BusError):
                    self._send_acknowledgements(bus)
                    bus.release([each.fetched.receipt for each in self._held if each.bus is bus])
        except Exception as error:
            self._failure = error
        finally:
            self._link.close()
            self._announce_stop()

    def _step(self) -> None:
        if not self._has_stopped and self.is_asked_to_stop():
            self._announce_stop()
        if self._held or not self._is_wanted or self._link.bus is None:
            self._busy_at = time.monotonic()
        bus = self._link.restore()
        self._send_acknowledgements(bus)
        self._renew_leases(bus)
        if time.monotonic() - self._counted_at > _BACKLOG_SECONDS:
            self.lag, self._counted_at = self.lag._replace(messages=bus.backlog()), time.monotonic()
        if self._is_wanted and not self._has_stopped and self._has_room():
            self._fetch(bus)
        else:
            with self._changed:
                if not self._held or not self.is_stored(self._held[0].number):
                    self._changed.wait(FETCH_WAIT_SECONDS)

    def _announce_stop(self) -> None:
        with self._changed:
            self._has_stopped = True
            self._changed.notify_all()

    def _has_room(self) -> bool:
        return (
            sum(delivery.size for delivery in self._held) < HELD_BYTES
            and sum(len(delivery.fetched.uris) for delivery in self._held) < HELD_MESSAGES
        )

    def _fetch(self, bus: Bus) -> None:
        began = time.monotonic()
        fetched = bus.fetch()
        if fetched is None:
            self.lag = self.lag._replace(seconds=0)
            self._stop_if_idle(bus)
        else:
            self.lag = self.lag._replace(
                seconds=fetched.published and max(time.time() - fetched.published, 0)
            )
            size = sum(map(len, fetched.payloads))
            with self._changed:
                self._delivered += 1
                self._held.append(_Delivery(self._delivered, fetched, size, bus, began))
                self._changed.notify_all()
        if fetched is None or len(fetched.uris) < FETCH_MESSAGES:
            time.sleep(_GATHER_SECONDS)

    def _stop_if_idle(self, bus: Bus) -> None:
        if bus.is_joining():
            self._busy_at = time.monotonic()
        overtime = time.monotonic() - self._busy_at - self._until_idle
        if overtime >= 0 and (overtime >= _STRAGGLER_SECONDS or not bus.backlog()):
            self._announce_stop()

    def _send_acknowledgements(self, bus: Bus) -> None:
        with self._changed:
            stored = list(takewhile(lambda delivery: self.is_stored(delivery.number), self._held))
            for _ in stored:
                self._held.popleft()
        if receipts := [delivery.fetched.receipt for delivery in stored if delivery.bus is bus]:
            bus.acknowledge(receipts)

    def _renew_leases(self, bus: Bus) -> None:
        now = time.monotonic()
        stale = now - bus.lease_seconds / _RENEWALS_PER_LEASE
        if due := [delivery for delivery in self._held if delivery.bus is bus and delivery.renewed < stale]:
            bus.extend([delivery.fetched.receipt for delivery in due])
            for delivery in due:
                delivery.renewed = now
