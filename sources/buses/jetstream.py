"""NATS JetStream, through a durable pull consumer named after the group."""

import asyncio
import json
import os
import ssl
from collections.abc import Coroutine, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, TypeVar
from urllib.parse import unquote

from bytecite.extras import import_extra
from bytecite.sources.buses.address import Address
from bytecite.sources.buses.bus import (
    FETCH_BYTES,
    FETCH_MESSAGES,
    FETCH_WAIT_SECONDS,
    REQUEST_SECONDS,
    BusError,
    BusUnreachable,
    Fetched,
)

nats = import_extra("nats", "nats")

Result = TypeVar("Result")

_LEASE_SECONDS = 6
_NANOSECONDS = 10**9
_ENVELOPE_BYTES = 64 << 10  # the server counts a message's subjects against a request's bytes
_ACKNOWLEDGE, _IN_PROGRESS, _GIVE_BACK = b"", b"+WPI", b"-NAK"
_UNAVAILABLE = "503"
_PULL_IS_OVER = ("No Messages", "Request Timeout", "Message Size Exceeds MaxBytes", "Batch Completed")
_SERVER_IS_LEAVING = ("Server Shutdown", "Leadership Change")
_OPTION_VARIABLES = {
    "user": "NATS_USER",
    "password": "NATS_PASSWORD",
    "token": "NATS_TOKEN",
    "user_credentials": "NATS_CREDS",
    "nkeys_seed": "NATS_NKEY",
}


class JetStream:
    """A `Bus`. A receipt is a list of the messages' reply subjects."""

    def __init__(self, address: Address, group: str) -> None:
        self._address = address
        self._group = group
        self._loop = asyncio.new_event_loop()
        self._client = nats.NATS()
        self._arrived: list[Any] = []
        self._status: dict[str, str] = {}
        self._pull_ended = asyncio.Event()
        self._last_error: Exception | None = None
        self.lease_seconds: float = _LEASE_SECONDS
        try:
            self._run(self._join())
        except BaseException:
            self.close()
            raise

    def fetch(self) -> Fetched | None:
        self._run(self._pull())
        messages, self._arrived = self._arrived, []
        if not messages:
            return None
        replies = [message.reply for message in messages]
        # A stream that is made again reuses sequence numbers, but not with the same times.
        places = list(map(_sequence_and_time, replies))
        stream = str(self._address)
        uris = [f"{stream}/{sequence}-{time}" for sequence, time in places]
        published = int(places[-1][1]) / _NANOSECONDS
        return Fetched(uris, [message.data for message in messages], published, replies)

    def acknowledge(self, receipts: Sequence[list[str]]) -> None:
        self._run(self._reply(receipts, _ACKNOWLEDGE))

    def extend(self, receipts: Sequence[list[str]]) -> None:
        self._run(self._reply(receipts, _IN_PROGRESS))

    def release(self, receipts: Sequence[list[str]]) -> None:
        late, self._arrived = [message.reply for message in self._arrived], []
        self._run(self._reply([*receipts, late], _GIVE_BACK))

    def backlog(self) -> int:
        info = self._run(self._manager().consumer_info(self._address.name, self._group))
        return int(info.num_pending + info.num_ack_pending)

    def is_joining(self) -> bool:
        return False

    def close(self) -> None:
        with suppress(BusError):
            self._run(self._client.close())
        with asyncio.Runner(loop_factory=lambda: self._loop):
            pass  # Leaving a runner cancels the client's tasks and closes the loop.

    def _manager(self) -> Any:
        return self._client.jsm(timeout=REQUEST_SECONDS)

    async def _join(self) -> None:
        await self._client.connect(
            [f"nats://{server}" for server in self._address.servers.split(",")],
            name="bytecite",
            allow_reconnect=False,
            max_reconnect_attempts=1,
            reconnect_time_wait=0,
            error_cb=self._note_error,
            closed_cb=self._abandon_request,
            **_credentials(self._address),
        )
        config = (await self._durable_consumer()).config
        if config.deliver_subject or config.ack_policy != nats.js.api.AckPolicy.EXPLICIT:
            raise BusError(
                f"{self._address}: the consumer {self._group} exists, but is not a pull consumer with "
                "explicit acknowledgement. Choose another name with --group."
            )
        self.lease_seconds = config.ack_wait
        self._inbox = self._client.new_inbox()
        await self._client.subscribe(self._inbox, cb=self._receive)

    async def _durable_consumer(self) -> Any:
        with suppress(nats.js.errors.NotFoundError):
            return await self._manager().consumer_info(self._address.name, self._group)
        await self._manager().stream_info(self._address.name)
        # Each member bounds what it holds, so the group needs no bound.
        return await self._manager().add_consumer(
            self._address.name, durable_name=self._group, ack_wait=_LEASE_SECONDS, max_ack_pending=-1
        )

    async def _pull(self) -> None:
        """Ask for a batch. The client's own `fetch` cannot bound one by bytes."""
        request = {
            "batch": FETCH_MESSAGES,
            "max_bytes": max(FETCH_BYTES, self._client.max_payload + _ENVELOPE_BYTES),
            "expires": int(FETCH_WAIT_SECONDS * _NANOSECONDS),
            "no_wait": True,
        }
        self._pull_ended.clear()
        subject = f"$JS.API.CONSUMER.MSG.NEXT.{self._address.name}.{self._group}"
        await self._client.publish(subject, json.dumps(request).encode(), reply=self._inbox)
        # A pull can end in silence. Messages that come late are part of the next fetch.
        with suppress(TimeoutError):
            await asyncio.wait_for(self._pull_ended.wait(), 10 * FETCH_WAIT_SECONDS)
        status, self._status = self._status, {}
        description = status.get("Description", "no responders")
        if status.get("Status") == _UNAVAILABLE or description in _SERVER_IS_LEAVING:
            raise self._unreachable(description)
        if status and description not in _PULL_IS_OVER:
            raise BusError(f"{self._address}: the server refused to deliver to {self._group}: {description}.")

    async def _receive(self, message: Any) -> None:
        if message.reply:
            self._arrived.append(message)
        else:
            self._status = message.headers or {}
        if not message.reply or len(self._arrived) >= FETCH_MESSAGES:
            self._pull_ended.set()

    async def _reply(self, receipts: Sequence[list[str]], word: bytes) -> None:
        for subject in chain.from_iterable(receipts):
            await self._client.publish(subject, word)
        await self._client.flush(REQUEST_SECONDS)

    async def _note_error(self, error: Exception) -> None:
        self._last_error = error

    async def _abandon_request(self) -> None:
        """The client would let a request on a closed connection wait out its timeout."""
        self._request.cancel()

    def _run(self, work: Coroutine[Any, Any, Result]) -> Result:
        request = self._loop.create_task(work)
        self._request: asyncio.Task[Any] = request
        try:
            return self._loop.run_until_complete(request)
        except BusError:
            raise
        except asyncio.CancelledError:
            raise self._unreachable("the connection was closed") from None
        except (nats.errors.Error, OSError) as error:
            raise self._explain(error) from None

    def _explain(self, error: Exception) -> BusError:
        errors = nats.js.errors
        if isinstance(error, errors.NotFoundError):
            return BusError(f"{self._address}: {error.description}. Check the name, or create the stream.")
        if isinstance(error, errors.ServiceUnavailableError):
            return self._unreachable("JetStream is not available; nats-server needs -js")
        if isinstance(error, errors.APIError):
            return BusError(f"{self._address}: the server refused the group: {error.description}.")
        if "authorization" in str(error).lower():
            return BusError(
                f"{self._address}: the server refused the credentials. "
                "Set NATS_USER and NATS_PASSWORD, NATS_TOKEN, NATS_CREDS or NATS_NKEY."
            )
        if isinstance(error, ssl.SSLError | nats.errors.SecureConnWantedError):
            return BusError(f"{self._address}: TLS failed ({error}). Check NATS_CA, NATS_CERT and NATS_KEY.")
        return self._unreachable(str(self._last_error or error) or "timeout")

    def _unreachable(self, cause: str) -> BusUnreachable:
        return BusUnreachable(
            f"{self._address}: cannot reach the NATS server ({cause}). Check the address, and that it runs."
        )


def _sequence_and_time(reply: str) -> tuple[str, str]:
    """Read a reply subject, which has 9 tokens, or has a domain and an account before the same ones."""
    tokens = reply.split(".")
    return (tokens[5], tokens[7]) if len(tokens) == 9 else (tokens[7], tokens[9])


def _credentials(address: Address) -> dict[str, Any]:
    """The client's options for credentials and TLS, from the URL or else from the `nats` tool's variables."""
    for variable in ("NATS_CREDS", "NATS_NKEY", "NATS_CA", "NATS_CERT", "NATS_KEY"):
        if os.environ.get(variable) and not os.access(os.environ[variable], os.R_OK):
            raise BusError(f"{variable} must be the path of a file that can be read.")
    options: dict[str, Any] = {name: os.environ.get(key) or None for name, key in _OPTION_VARIABLES.items()}
    if options["user_credentials"] or options["nkeys_seed"]:
        import_extra("nkeys", "nats")
    if address.login:
        user, has_password, password = map(unquote, address.login.partition(":"))
        options = {"user": user, "password": password} if has_password else {"token": user}
    authority, certificate, key = (os.environ.get(f"NATS_{name}") or None for name in ("CA", "CERT", "KEY"))
    if authority or certificate:
        options["tls"] = ssl.create_default_context(cafile=authority)
    if certificate:
        options["tls"].load_cert_chain(certificate, key)
    return options
