"""The one map from rewritten text back to its source: lookup, building and composition."""
