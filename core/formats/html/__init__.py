"""The visible text and the nodes of HTML, mapped to its source."""

RELEASE = "bytecite-html/1"
"""Part of the recipe. It changes whenever some page's text or map would."""
