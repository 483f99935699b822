"""A corpus on disk or Google Cloud Storage."""
