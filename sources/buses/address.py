"""Where a bus is, and who reads it."""

import re
import uuid
from dataclasses import dataclass, field
from urllib.parse import quote, unquote

DEFAULT_GROUP = "bytecite"

FORMS = "nats://HOST:PORT/STREAM, kafka://HOST:PORT/TOPIC or pubsub://PROJECT/SUBSCRIPTION"
_URL = re.compile(
    r"(?P<scheme>nats|kafka|pubsub)://(?:(?P<login>.*)@)?(?P<servers>[^/]+)/(?P<name>[^/?#]+)/?", re.I
)
_SERVER = re.compile(r"(?P<host>[\w.-]+|\[[\da-f:.]+\])(?::(?P<port>\d{1,5}))?", re.ASCII)
_DEFAULT_PORTS = {"nats": 4222, "kafka": 9092}
_HIGHEST_PORT = 65_535
_NATS_NAME = re.compile(r"[^\s.*>/\\\x00-\x1f]+")
_NAMES = {"nats": _NATS_NAME, "kafka": re.compile(r"[\w.-]+", re.ASCII), "pubsub": re.compile(r"[\w.~+%-]+")}


@dataclass(frozen=True)
class Address:
    """A stream, topic or subscription. Its `str` is its URL, without credentials."""

    scheme: str
    servers: str  # HOST:PORT, several with commas between; for Pub/Sub, the project
    name: str
    login: str = field(default="", repr=False)  # USER:PASSWORD or TOKEN, percent-encoded

    @classmethod
    def parse(cls, url: str) -> "Address":
        """Read a bus URL. No error repeats the URL, which may hold a password."""
        match = _URL.fullmatch(url.strip())
        if not match:
            raise ValueError(f"A bus is written as {FORMS}.")
        scheme, name = match["scheme"].lower(), unquote(match["name"])
        if not _NAMES[scheme].fullmatch(name):
            raise ValueError(f"The name at the end of the URL has a character that {scheme} does not allow.")
        if match["login"] and scheme != "nats":
            where = "BYTECITE_KAFKA_CONFIG" if scheme == "kafka" else "GOOGLE_APPLICATION_CREDENTIALS"
            raise ValueError(f"A {scheme} URL takes no credentials. Put them in the file that {where} names.")
        servers = match["servers"]
        if scheme in _DEFAULT_PORTS:
            servers = ",".join(sorted({_server(server, scheme) for server in servers.lower().split(",")}))
        return cls(scheme, servers, name, match["login"] or "")

    def __str__(self) -> str:
        return f"{self.scheme}://{self.servers}/{quote(self.name)}"


def _server(server: str, scheme: str) -> str:
    match = _SERVER.fullmatch(server)
    if not match or int(match["port"] or 0) > _HIGHEST_PORT:
        raise ValueError(
            f"A server is written as HOST:PORT, as in {scheme}://localhost:{_DEFAULT_PORTS[scheme]}/NAME."
        )
    return f"{match['host']}:{int(match['port'] or _DEFAULT_PORTS[scheme])}"


@dataclass(frozen=True)
class Membership:
    """One member of a consumer group. With `until_idle`, it leaves after that many seconds without work."""

    address: Address
    group: str = DEFAULT_GROUP
    until_idle: float | None = None
    member_id: str = field(default_factory=lambda: uuid.uuid4().hex)

    def __post_init__(self) -> None:
        if not self.group:
            raise ValueError("The group needs a name.")
        if self.address.scheme == "nats" and not _NATS_NAME.fullmatch(self.group):
            raise ValueError("The name of a NATS group cannot hold white space or any of . * > / \\")
        if self.until_idle is not None and not self.until_idle > 0:
            raise ValueError("The idle time must be more than 0 seconds.")
