"""What bytecite needs from a message bus."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

FETCH_MESSAGES = 1000
FETCH_BYTES = 4 << 20
FETCH_WAIT_SECONDS = 0.1
REQUEST_SECONDS = 5


class BusError(OSError):
    """The bus refused a request. The message holds neither credentials nor content."""


class BusUnreachable(BusError):
    """The bus did not answer."""


class Fetched(NamedTuple):
    """One or more messages that the bus is waiting to have acknowledged."""

    uris: list[str]  # the same at every delivery of a message, and never used for another
    payloads: list[bytes]
    published: float | None  # when the last one was, in seconds since the epoch
    receipt: Any  # stands for all of them in `acknowledge`, `extend` and `release`


class Bus(Protocol):
    """One connection, used by one thread at a time. Any method but `close` may raise `BusError`.

    A connection is not repaired after an error: its owner closes it and makes another.
    """

    lease_seconds: float
    """How long the bus waits for word of a fetched message before it delivers it again."""

    def fetch(self) -> Fetched | None:
        """Take up to about FETCH_MESSAGES, waiting FETCH_WAIT_SECONDS for the first."""

    def acknowledge(self, receipts: Sequence[Any]) -> None:
        """Tell the bus not to deliver these again. Receipts come in the order of their fetches."""

    def extend(self, receipts: Sequence[Any]) -> None:
        """Start these messages' leases again."""

    def release(self, receipts: Sequence[Any]) -> None:
        """Give these back to the group, with any that have come since the last fetch."""

    def backlog(self) -> int | None:
        """How many messages are still to be acknowledged, or None if the bus does not say."""

    def is_joining(self) -> bool:
        """Whether the group has yet to give this member its share, so that an empty fetch proves nothing."""

    def close(self) -> None: ...
