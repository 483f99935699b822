"""Google Pub/Sub, through unary pulls. The subscription is the group."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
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

pubsub = import_extra("google.pubsub_v1", "pubsub")
grpc = import_extra("grpc", "pubsub")
_auth_errors = import_extra("google.auth.exceptions", "pubsub")
_routing = import_extra("google.api_core.gapic_v1.routing_header", "pubsub")

_LEASE_SECONDS = 10
_PULL_SECONDS = 60
_IDS_PER_REQUEST = 1000  # keeps a request under the service's 512 KB
_NO_ANSWER = {"UNAVAILABLE", "DEADLINE_EXCEEDED", "INTERNAL", "RESOURCE_EXHAUSTED", "CANCELLED", "UNKNOWN"}


class PubSub:
    """A `Bus`. A receipt is a list of ack ids."""

    def __init__(self, address: Address, group: str) -> None:
        self.lease_seconds: float = _LEASE_SECONDS
        self._address = address
        self._subscription = f"projects/{address.servers}/subscriptions/{address.name}"
        self._metadata = [_routing.to_grpc_metadata({"subscription": self._subscription})]
        self._transport = _open_transport()
        # A subscriber need not have the right to look a subscription up, so a pull is the check.
        self._pull = self._start_pull(1, REQUEST_SECONDS, return_immediately=True)
        try:
            with self._explained():
                self._pull.result()
            self.release([])
        except BaseException:
            self.close()
            raise

    def fetch(self) -> Fetched | None:
        # A pull outlives a fetch: one that is cut short can strand messages until their deadline.
        self._pull = self._pull or self._start_pull(FETCH_MESSAGES, _PULL_SECONDS)
        try:
            error = self._pull.exception(FETCH_WAIT_SECONDS)
        except grpc.FutureTimeoutError:
            return None
        pull, self._pull = self._pull, None
        if error and error.code() != grpc.StatusCode.DEADLINE_EXCEEDED:
            raise self._explain(error)
        deliveries = [] if error else pubsub.PullResponse.pb(pull.result()).received_messages
        if not deliveries:
            return None
        ack_ids = [delivery.ack_id for delivery in deliveries]
        self.extend([ack_ids])  # The subscription's own deadline may be ten minutes.
        messages = [delivery.message for delivery in deliveries]
        # Ids are unique within one topic only, which may be made again.
        place = str(self._address)
        uris = [f"{place}/{each.message_id}-{each.publish_time.ToMilliseconds()}" for each in messages]
        published = messages[-1].publish_time.ToMilliseconds() / 1000 or None
        return Fetched(uris, [message.data for message in messages], published, ack_ids)

    def acknowledge(self, receipts: Sequence[list[str]]) -> None:
        self._send(self._transport.acknowledge, pubsub.AcknowledgeRequest, receipts)

    def extend(self, receipts: Sequence[list[str]]) -> None:
        self._set_deadline(receipts, _LEASE_SECONDS)

    def release(self, receipts: Sequence[list[str]]) -> None:
        pull, self._pull = self._pull, None
        if pull and not pull.cancel() and not pull.exception():
            receipts = [*receipts, [delivery.ack_id for delivery in pull.result().received_messages]]
        self._set_deadline(receipts, 0)

    def backlog(self) -> None:
        """Only Cloud Monitoring knows it."""

    def is_joining(self) -> bool:
        return False

    def close(self) -> None:
        self._transport.close()

    def _start_pull(self, messages: int, seconds: float, **fields: bool) -> Any:
        request = pubsub.PullRequest(subscription=self._subscription, max_messages=messages, **fields)
        return self._transport.pull.future(request, timeout=seconds, metadata=self._metadata)

    def _set_deadline(self, receipts: Sequence[list[str]], seconds: int) -> None:
        method = self._transport.modify_ack_deadline
        self._send(method, pubsub.ModifyAckDeadlineRequest, receipts, ack_deadline_seconds=seconds)

    def _send(self, method: Any, request_type: Any, receipts: Sequence[list[str]], **fields: int) -> None:
        ack_ids = list(chain.from_iterable(receipts))
        for first in range(0, len(ack_ids), _IDS_PER_REQUEST):
            some = ack_ids[first : first + _IDS_PER_REQUEST]
            request = request_type(subscription=self._subscription, ack_ids=some, **fields)
            with self._explained():
                method(request, timeout=REQUEST_SECONDS, metadata=self._metadata)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError as error:
            raise self._explain(error) from None

    def _explain(self, error: Any) -> BusError:
        status = error.code().name
        if status == "NOT_FOUND":
            return BusError(f"{self._address}: subscription not found. Check the name, or create it.")
        if status in _NO_ANSWER:
            return BusUnreachable(
                f"{self._address}: cannot reach Pub/Sub ({status}). "
                "Check the network, and PUBSUB_EMULATOR_HOST if it is set."
            )
        return BusError(
            f"{self._address}: Pub/Sub refused the request ({status}). "
            "Check that this is a pull subscription, and that the account has roles/pubsub.subscriber."
        )


def _open_transport() -> Any:
    if emulator := os.environ.get("PUBSUB_EMULATOR_HOST"):
        # The client's own channel to an emulator refuses replies over 4 MB, and a message may have 10.
        channel = grpc.insecure_channel(emulator, [("grpc.max_receive_message_length", -1)])
        return pubsub.SubscriberClient.get_transport_class("grpc")(channel=channel)
    try:
        return pubsub.SubscriberClient().transport
    except _auth_errors.DefaultCredentialsError:
        raise BusError(
            "No Google credentials were found. Set GOOGLE_APPLICATION_CREDENTIALS, "
            "or run gcloud auth application-default login."
        ) from None
