"""Message buses: NATS JetStream, Kafka and Pub/Sub behind one interface."""
