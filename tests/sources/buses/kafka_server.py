"""librdkafka's built-in broker, which serves the Kafka protocol on a loopback socket."""

import ctypes
from pathlib import Path

import confluent_kafka

PARTITIONS = 4
_PRODUCER = 0
_BROKER = 1
_UNKNOWN_TOPIC = 3


def _function(name, *parameters, returns=ctypes.c_int):
    """A function of the librdkafka that the client has loaded. Python has no binding for the broker's."""
    function = getattr(ctypes.CDLL(confluent_kafka.cimpl.__file__), f"rd_kafka_{name}")
    function.argtypes, function.restype = parameters, returns
    return function


class KafkaServer:
    """Serves one topic, `docs`. It keeps about 5 MB a partition, and a rebalance takes a session timeout."""

    def __init__(self, folder):
        pointer, number, text = ctypes.c_void_p, ctypes.c_int, ctypes.c_char_p
        settings = _function("conf_new", returns=pointer)()
        _function("conf_set", pointer, text, text, text, ctypes.c_size_t)(
            settings, b"log_level", b"0", None, 0
        )
        new = _function("new", number, pointer, text, ctypes.c_size_t, returns=pointer)
        self._owner = new(_PRODUCER, settings, None, 0)
        self._cluster = _function("mock_cluster_new", pointer, number, returns=pointer)(self._owner, 1)
        self._tell("topic_create", b"docs", PARTITIONS, 1)
        self._tell("topic_set_error", b"absent", _UNKNOWN_TOPIC)  # It would create any topic that is named.
        self._tell("group_initial_rebalance_delay_ms", 0)
        self.servers = _function("mock_cluster_bootstraps", pointer, returns=text)(self._cluster).decode()
        self.url = f"kafka://{self.servers}/docs"
        properties = Path(folder) / "kafka.properties"
        properties.write_text("session.timeout.ms=2500\nheartbeat.interval.ms=200\n")
        self.environment = {"BYTECITE_KAFKA_CONFIG": str(properties)}
        self._published = 0

    def _tell(self, order, *arguments):
        parameters = [ctypes.c_char_p if isinstance(each, bytes) else ctypes.c_int for each in arguments]
        _function(f"mock_{order}", ctypes.c_void_p, *parameters)(self._cluster, *arguments)

    def start(self):
        self._tell("broker_set_up", _BROKER)

    def kill(self):
        self._tell("broker_set_down", _BROKER)

    def close(self):
        _function("mock_cluster_destroy", ctypes.c_void_p)(self._cluster)
        _function("destroy", ctypes.c_void_p)(self._owner)

    def publish(self, payloads):
        settings = {"bootstrap.servers": self.servers, "batch.num.messages": 100, "log_level": 0}
        producer = confluent_kafka.Producer(settings)
        for payload in payloads:
            producer.produce("docs", payload, partition=self._published % PARTITIONS)
            self._published += 1
        assert not producer.flush(30)

    def unacknowledged(self):
        consumer = confluent_kafka.Consumer({"bootstrap.servers": self.servers, "group.id": "bytecite"})
        places = [confluent_kafka.TopicPartition("docs", number) for number in range(PARTITIONS)]
        committed = sum(max(place.offset, 0) for place in consumer.committed(places, 30))
        consumer.close()
        return self._published - committed
