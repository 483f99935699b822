"""The graphs that the commands run."""
