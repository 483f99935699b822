"""Repairs of web, OCR and PDF text that keep a map to the raw text."""

RELEASE = "clean/1"
"""Part of the recipe: it changes whenever the same input would be cleaned differently."""
