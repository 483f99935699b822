"""A real nats-server on loopback."""

import asyncio
import socket
import subprocess
import time

import nats

from tests.needs import program


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


class NatsServer:
    """Serves one stream, `docs`, from files that outlast `kill`."""

    def __init__(self, folder, *flags, **login):
        self.port = free_port()
        self.url = f"nats://127.0.0.1:{self.port}/docs"
        self.environment = {}
        self._login = login
        self._command = [program("nats-server"), "-js", "-a", "127.0.0.1", "-p", str(self.port)]
        self._command += ["-sd", str(folder), *flags]
        self.start()
        self.create()

    def start(self):
        self._process = subprocess.Popen(self._command, stderr=subprocess.DEVNULL)
        while self._process.poll() is None:
            with socket.socket() as probe:
                if not probe.connect_ex(("127.0.0.1", self.port)):
                    return
            time.sleep(0.02)
        raise RuntimeError("nats-server did not start")

    def kill(self):
        self._process.kill()
        self._process.wait()

    close = kill

    def call(self, work):
        """Run `work(client)` on a new connection."""

        async def run():
            async with await nats.connect(f"nats://127.0.0.1:{self.port}", **self._login) as client:
                return await work(client)

        return asyncio.run(run())

    def create(self):
        self.call(lambda client: client.jsm().add_stream(name="docs", subjects=["docs"]))

    def delete(self):
        self.call(lambda client: client.jsm().delete_stream("docs"))

    def publish(self, payloads):
        async def send(client):
            stream = client.jetstream()
            await asyncio.gather(*[await stream.publish_async("docs", payload) for payload in payloads])

        self.call(send)

    def group(self, name="bytecite"):
        return self.call(lambda client: client.jsm().consumer_info("docs", name))

    def unacknowledged(self):
        group = self.group()
        return group.num_pending + group.num_ack_pending
