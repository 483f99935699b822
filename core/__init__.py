"""bytecite."""
