"""This process's consumers. Beam copies sources and checkpoints, so they find theirs here by id."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from bytecite.sources.buses.address import Membership
from bytecite.sources.buses.consumer import Consumer

_lock = threading.Lock()
_consumers: dict[str, Consumer] = {}
_users: Counter[str] = Counter()


@contextmanager
def joined(membership: Membership) -> Iterator[Consumer]:
    """Give the membership's consumer. Its first user connects it, and its last one closes it."""
    member = membership.member_id
    with _lock:
        consumer = _consumers[member] = _consumers.get(member) or Consumer(membership)
        _users[member] += 1
    try:
        yield consumer
    finally:
        with _lock:
            _users[member] -= 1
            is_last = not _users[member]
            if is_last:
                del _users[member], _consumers[member]
        if is_last:
            consumer.close()


def consumer_by_id(consumer_id: str) -> Consumer | None:
    """The consumer with this `id`, if it is in this process and still open."""
    with _lock:
        return next((consumer for consumer in _consumers.values() if consumer.id == consumer_id), None)
