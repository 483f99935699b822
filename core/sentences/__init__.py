"""Sentence boundaries, found in one pass that never rewrites the text."""

RELEASE = "sentences/1"
"""Part of the method id: it changes whenever a rule or a language file does."""
