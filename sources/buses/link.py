"""A connection to a bus that outlasts the bus's restarts."""

import importlib
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from bytecite.sources.buses.address import Membership
from bytecite.sources.buses.bus import Bus, BusError, BusUnreachable

RETRY_SECONDS = 0.5
REFUSAL_SECONDS = 30

# A module imports its client, so only the one in use is loaded.
_BUSES = {"nats": ("jetstream", "JetStream"), "kafka": ("kafka", "Kafka"), "pubsub": ("pubsub", "PubSub")}

_log = logging.getLogger(__name__)


def connect(membership: Membership) -> Bus:
    """Join the group, or raise `BusError` within seconds."""
    module, name = _BUSES[membership.address.scheme]
    kind = getattr(importlib.import_module(f"{__package__}.{module}"), name)
    bus: Bus = kind(membership.address, membership.group)
    return bus


class Link:
    """Holds the current connection, which is None while the bus is away.

    The first connection must succeed. After that a silent bus is tried for ever, and one that
    refuses, as when its stream was deleted, for REFUSAL_SECONDS.
    """

    def __init__(self, membership: Membership) -> None:
        self._membership = membership
        self._refused_since: float | None = None
        self._complaint = ""
        self.bus: Bus | None = connect(membership)

    def restore(self) -> Bus:
        """Return the connection, making a new one if there is none."""
        if self.bus is None:
            time.sleep(RETRY_SECONDS)
            self.bus = connect(self._membership)
        return self.bus

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Run some requests. If one fails, drop the connection, and raise only if it is time to give up."""
        try:
            yield
        except BusError as error:
            self.close()
            self._note_failure(error)
        else:
            if self._complaint and self.bus and not self.bus.is_joining():
                _log.warning("%s: connected again.", self._membership.address)
                self._complaint, self._refused_since = "", None

    def close(self) -> None:
        bus, self.bus = self.bus, None
        if bus:
            bus.close()

    def _note_failure(self, error: BusError) -> None:
        if isinstance(error, BusUnreachable):
            self._refused_since = None
        elif self._refused_since is None:
            self._refused_since = time.monotonic()
        elif time.monotonic() - self._refused_since > REFUSAL_SECONDS:
            raise error
        if str(error) != self._complaint:
            self._complaint = str(error)
            _log.warning("%s Trying again.", error)
