"""Language as ranged observations: labels, tags and the detector."""
