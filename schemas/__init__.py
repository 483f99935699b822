"""Arrow schemas of batches and tables."""
