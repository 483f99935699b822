"""Fills the page's template. Everything from the document goes in as base64, so none of it can be markup."""

import base64
import hashlib
import json
from importlib.resources import files
from string import Template
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bytecite.citations.cluster_edges import cluster_starts
from bytecite.cli.page.rows import line_starts, page_rows
from bytecite.document import TextDocument
from bytecite.layout import BLOCK_END, BLOCK_START
from bytecite.spans import NormalizedSpan

_SCRIPTS = ("model.js", "pane.js", "viewer.js", "controls.js")


def render_page(document: TextDocument, name: str, span: NormalizedSpan | None = None) -> str:
    """The page for a document that is known as `name`. It opens at `span`, unless its URL names another."""
    folder = files(__package__)
    style = (folder / "page.css").read_text("utf-8")
    script = "\n".join((folder / part).read_text("utf-8") for part in _SCRIPTS)
    return Template((folder / "page.html").read_text("utf-8")).substitute(
        style=style,
        style_digest=_digest(style),
        script=script,
        script_digest=_digest(script),
        data=json.dumps(_page_data(document, name, span)),
    )


def _page_data(document: TextDocument, name: str, span: NormalizedSpan | None) -> dict[str, Any]:
    observations = sorted(document.language_observations, key=lambda one: tuple(one.normalized))
    about = {
        "name": name,
        "digest": document.source_sha256,
        "recipe": document.recipe_id,
        "format": document.recipe.format,
        "encoding": document.recipe.encoding,
        "span": span and document.check_span(span),
        "languages": [
            {
                "span": document.check_span(one.normalized),
                "label": str(one.label),
                "confidence": one.confidence_basis_points,
            }
            for one in observations
        ],
    }
    return {
        "about": _base64(json.dumps(about).encode()),
        "text": _base64(document.normalized),
        "source": _base64(document.source),
        "clusters": _base64(np.packbits(cluster_starts(document.normalized), bitorder="little").tobytes()),
        "segments": [*map(_integers, document.segment_rows)],
        "rows": [*map(_integers, page_rows(document))],
        "lines": [_integers(line_starts(document)), _integers(document.source_text.line_starts)],
        "blocks": [_integers(document.block_rows[field]) for field in (BLOCK_START, BLOCK_END)],
    }


def _integers(values: ArrayLike) -> str:
    return _base64(np.asarray(values).astype("<i4").tobytes())


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _digest(inline: str) -> str:
    """What the content security policy knows an inline script or style by."""
    return "sha256-" + _base64(hashlib.sha256(inline.encode()).digest())
