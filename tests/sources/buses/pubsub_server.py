"""A Pub/Sub subscription on loopback, served with the client's own protos."""

import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
from google.protobuf.empty_pb2 import Empty
from google.pubsub_v1 import types

SUBSCRIPTION = "projects/project/subscriptions/docs"
_REQUEST_BYTES = 512_000
_RESPONSE_BYTES = 10_000_000
_ACK_ID_LENGTH = 196


class PubSubServer:
    """Has ack deadlines, redelivery, a new ack id for each delivery, and the service's limits on size."""

    def __init__(self, folder):
        self._changed = threading.Condition()
        self._messages = {}
        self._leases = {}  # by message id: its ack id and deadline
        self._numbers = itertools.count(1)
        self._port = 0
        self.ack_deadline_seconds = 10
        self.start()
        self.url = "pubsub://project/docs"
        self.environment = {"PUBSUB_EMULATOR_HOST": f"127.0.0.1:{self._port}"}

    def start(self):
        methods = {
            "Pull": self._handler(self._pull, types.PullRequest),
            "Acknowledge": self._handler(self._acknowledge, types.AcknowledgeRequest),
            "ModifyAckDeadline": self._handler(self._modify_deadline, types.ModifyAckDeadlineRequest),
        }
        service = grpc.method_handlers_generic_handler("google.pubsub.v1.Subscriber", methods)
        self._server = grpc.server(ThreadPoolExecutor(16), [service])
        self._port = self._server.add_insecure_port(f"127.0.0.1:{self._port}")
        self._server.start()

    def kill(self):
        self._server.stop(None).wait()

    close = kill

    def publish(self, payloads):
        with self._changed:
            for payload in payloads:
                message = types.PubsubMessage.pb()(data=payload, message_id=str(next(self._numbers)))
                message.publish_time.GetCurrentTime()
                self._messages[message.message_id] = message
            self._changed.notify_all()

    def unacknowledged(self):
        return len(self._messages)

    def _handler(self, method, request_type):
        def handle(request, context):
            if request.subscription != SUBSCRIPTION:
                context.abort(grpc.StatusCode.NOT_FOUND, "Resource not found")
            if request.ByteSize() > _REQUEST_BYTES:
                context.abort(grpc.StatusCode.INVALID_ARGUMENT, "Request payload size exceeds the limit")
            with self._changed:
                return method(request, context).SerializeToString()

        return grpc.unary_unary_rpc_method_handler(handle, request_type.pb().FromString)

    def _pull(self, request, context):
        response, size = types.PullResponse.pb()(), 0
        while not any(self._available()) and not request.return_immediately and context.is_active():
            self._changed.wait(0.05)
        for message in itertools.islice(self._available(), request.max_messages):
            size += len(message.data)
            if not context.is_active() or size > _RESPONSE_BYTES:
                break
            ack_id = f"{message.message_id}/{next(self._numbers)}/".ljust(_ACK_ID_LENGTH, "x")
            self._leases[message.message_id] = ack_id, time.monotonic() + self.ack_deadline_seconds
            response.received_messages.add(ack_id=ack_id, message=message)
        return response

    def _available(self):
        now = time.monotonic()
        return (each for key, each in self._messages.items() if self._leases.get(key, ("", 0))[1] <= now)

    def _leased(self, ack_ids):
        """The messages whose latest delivery has one of these ack ids."""
        keys = ((ack_id.partition("/")[0], ack_id) for ack_id in ack_ids)
        return [(key, ack_id) for key, ack_id in keys if self._leases.get(key, ("", 0))[0] == ack_id]

    def _acknowledge(self, request, context):
        for key, _ in self._leased(request.ack_ids):
            del self._messages[key], self._leases[key]
        return Empty()

    def _modify_deadline(self, request, context):
        for key, ack_id in self._leased(request.ack_ids):
            self._leases[key] = ack_id, time.monotonic() + request.ack_deadline_seconds
        return Empty()
