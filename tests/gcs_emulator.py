"""gcp-storage-emulator as a process on loopback, made as strict as Cloud Storage and able to fail on demand.

The emulator alone ignores preconditions, generations, paging and `Content-Encoding`.
Ask for the fixture `gcs` to use it.
"""

import gzip
import json
import logging
import os
import re
import subprocess
import sys
import threading
import urllib.request
import uuid
from datetime import UTC, datetime
from functools import partial
from http import HTTPStatus
from http.server import ThreadingHTTPServer
from urllib.parse import quote

import pytest
from gcp_storage_emulator import server
from gcp_storage_emulator.handlers import objects
from gcp_storage_emulator.storage import Storage

PAGE_SIZE = 5
LOST_REPLY, CUT_REPLY = "lost reply", "cut reply"

_CONTROL = "/control/"


class Gcs:
    """A test's own bucket, with what the test needs to set up, break and observe."""

    def __init__(self, host):
        self._host = host
        self.name = f"bucket-{uuid.uuid4().hex[:12]}"
        self.url = f"gs://{self.name}"
        self._send("POST", f"{_CONTROL}reset", {})
        self._send("POST", "/storage/v1/b", {"name": self.name})
        self.configure(softDeletePolicy={"retentionDurationSeconds": "0"})

    def configure(self, **settings):
        self._send("POST", f"{_CONTROL}configure", {"bucket": self.name, "settings": settings})

    def put(self, name, data, **metadata):
        query = f"uploadType=media&name={quote(name, safe='')}"
        self._send("POST", f"/upload/storage/v1/b/{self.name}/o?{query}", data)
        self.alter(name, **metadata)

    def alter(self, name, **metadata):
        """Set any of an object's metadata, the server's own included."""
        self._send("POST", f"{_CONTROL}alter", {"bucket": self.name, "name": name, "metadata": metadata})

    def names(self):
        return json.loads(self._send("POST", f"{_CONTROL}names", {"bucket": self.name}))

    def get(self, name):
        return self._send("GET", f"/download/storage/v1/b/{self.name}/o/{quote(name, safe='')}")

    def delete(self, name):
        self._send("DELETE", f"/storage/v1/b/{self.name}/o/{quote(name, safe='')}")

    def fail(self, pattern, fault, times=1, after=0, every=1):
        """Answer requests whose `METHOD path?query object-name` matches with a status, or a broken reply."""
        rule = {"pattern": pattern, "fault": fault, "times": times, "after": after, "every": every}
        self._send("POST", f"{_CONTROL}fail", rule)

    def heal(self):
        """Forget the faults, and the requests so far."""
        self._send("POST", f"{_CONTROL}reset", {})

    def requests(self):
        """Each request's `line`, the `fault` that it met, and the `size` of its reply."""
        return json.loads(self._send("POST", f"{_CONTROL}requests", {}))

    def _send(self, method, path, body=None):
        is_json = isinstance(body, dict)
        headers = {"Content-Type": "application/json" if is_json else "application/octet-stream"}
        data = json.dumps(body).encode() if is_json else body
        request = urllib.request.Request(self._host + path, data, headers, method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return reply.read()


@pytest.fixture(scope="module")
def emulator():
    """The emulator's address. It ends when its standard input closes, so it never outlives the tests."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-P", __file__], text=True, **pipes) as process:
        yield f"http://127.0.0.1:{int(process.stdout.readline())}"


@pytest.fixture
def gcs(emulator, monkeypatch):
    """An empty bucket. With these variables the client, here and in child processes, is anonymous."""
    monkeypatch.setenv("STORAGE_EMULATOR_HOST", emulator)
    monkeypatch.setenv("NO_GCE_CHECK", "true")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return Gcs(emulator)


class _Storage(Storage):
    """Holds the faults and the log of requests too."""

    def __init__(self):
        super().__init__(use_memory_fs=True)
        self.lock, self.rules, self.log = threading.Lock(), [], []

    def _write_config_to_file(self):
        """Nothing restarts from it, and writing it for each object takes quadratic time."""

    def control(self, action, body):
        if action == "reset":
            self.rules, self.log = [], []
        elif action == "fail":
            self.rules.append(body | {"seen": 0})
        elif action == "configure":
            self.buckets[body["bucket"]].update(body["settings"])
        elif action == "alter":
            self.objects[body["bucket"]][body["name"]].update(body["metadata"])
        elif action == "names":
            return sorted(self.objects.get(body["bucket"], {}))
        return self.log if action == "requests" else {}

    def fault_for(self, line):
        for rule in self.rules:
            if rule["times"] and re.search(rule["pattern"], line):
                rule["seen"] += 1
                if rule["seen"] > rule["after"] and (rule["seen"] - rule["after"]) % rule["every"] == 0:
                    rule["times"] -= 1
                    return rule["fault"]
        return None


class _StrictHandler(server.RequestHandler):
    def answer(self):
        request, response = server.Request(self, self.command), server.Response(self)
        body, fault = request.data, None
        request._data = b"" if body is None else body  # the emulator fails on an upload without a body
        with self.storage.lock:
            if request.path.startswith(_CONTROL):
                response.json(self.storage.control(request.path.removeprefix(_CONTROL), body or {}))
            else:
                fault = self._serve(request, response)
        if fault == CUT_REPLY:
            send = self.wfile.write
            self.wfile.write = lambda data: send(
                data if data.startswith(b"HTTP/") else data[: len(data) // 2]
            )
        if fault != LOST_REPLY:
            response.close()

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    def _serve(self, request, response):
        pattern, handlers = next(route for route in server.HANDLERS if re.fullmatch(route[0], request.path))
        request.set_match(re.fullmatch(pattern, request.path))
        name = _object_name(request)
        line = f"{request.method} {self.path} {name}"
        fault = self.storage.fault_for(line)
        stored = self.storage.objects.get((request.params or {}).get("bucket_name"), {}).get(name)
        if refusal := fault if isinstance(fault, int) else _refusal(request, stored):
            response.status = HTTPStatus(refusal)
            response.json({"error": {"code": refusal, "message": response.status.phrase}})
        else:
            handler = handlers[request.method]
            handler(request, response, self.storage)
            if response.status < HTTPStatus.MULTIPLE_CHOICES and handler in _AFTERWARDS:
                _AFTERWARDS[handler](request, response, stored, self.storage)
        self.storage.log.append({"line": line, "fault": fault, "size": len(response._content)})
        return fault


def _object_name(request):
    """The object that a request's preconditions speak of."""
    params, body = request.params or {}, request.data if isinstance(request.data, dict) else {}
    named = params.get("dest_object_id") or params.get("object_id") or request.query.get("name", [""])[0]
    return named or body.get("meta", body).get("name", "")


def _refusal(request, stored):
    live = stored or {"generation": "0", "metageneration": None}
    for parameter, field in (
        ("ifGenerationMatch", "generation"),
        ("ifMetagenerationMatch", "metageneration"),
    ):
        if live[field] is not None and request.query.get(parameter, [live[field]]) != [live[field]]:
            return HTTPStatus.PRECONDITION_FAILED
    if request.query.get("generation", [live["generation"]]) != [live["generation"]]:
        return HTTPStatus.NOT_FOUND
    return None


def _page(request, response, _stored, _storage):
    listed = json.loads(response._content)
    after = request.query.get("pageToken", [""])[0]
    items = {item["name"]: item for item in listed["items"]}
    names = sorted(name for name in (*items, *listed["prefixes"]) if name > after)
    page = {
        "items": [items[name] for name in names[:PAGE_SIZE] if name in items],
        "prefixes": [name for name in names[:PAGE_SIZE] if name not in items],
    }
    response.json(page | ({"nextPageToken": names[PAGE_SIZE - 1]} if names[PAGE_SIZE:] else {}))


def _transcode(request, response, stored, storage):
    """A gzip-encoded object is inflated, whatever the range, for a client that does not accept gzip."""
    response["x-goog-generation"] = stored["generation"]
    if stored.get("contentEncoding") == "gzip":
        response["x-goog-stored-content-encoding"] = "gzip"
        if "gzip" in request.get_header("Accept-Encoding", ""):
            response["Content-Encoding"] = "gzip"
        else:
            response.status = HTTPStatus.OK
            response.write_file(gzip.decompress(storage.get_file(stored["bucket"], stored["name"])))


def _touch(_request, _response, stored, _storage):
    stored["updated"] = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%fZ}"


_AFTERWARDS = {objects.ls: _page, objects.download: _transcode, objects.patch: _touch}


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


if __name__ == "__main__":
    logging.disable()
    listener = _Server(("127.0.0.1", 0), partial(_StrictHandler, _Storage()))
    threading.Thread(target=listener.serve_forever, daemon=True).start()
    print(listener.server_port, flush=True)
    sys.stdin.read()
    os._exit(0)
