"""Files, records and messages, read into batches of sources."""
