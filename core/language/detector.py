"""The built-in language detector."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from bytecite.columns.rows import Rows
from bytecite.columns.texts import Texts
from bytecite.errors import Code, IngestError

START, END, LABEL, CONFIDENCE = range(4)


class Detector:
    """Labels each document as a whole."""

    labels: tuple[str, ...] = tuple(
        json.loads(Path(__file__).with_name("parameters.json").read_text())["languages"]
    )
    method_release = "bytecite-language/0 py3langid@sha256:f4f4a2c3465ca1f0"

    def __init__(self, candidates: Sequence[str] | None = None) -> None:
        self.candidates = None if candidates is None else sorted(set(candidates))
        if not set(self.candidates or ()) <= set(self.labels):
            raise IngestError(Code.INVALID_LANGUAGE_LABEL, "A candidate is not a language of the detector.")

    @property
    def definition(self) -> dict[str, Any]:
        return {"detector": self.method_release, "candidates": self.candidates}

    def detect(self, texts: Texts) -> Rows:
        import py3langid

        tables = []
        for text in map(texts.document, range(texts.size)):
            ranked = (label for label, _ in py3langid.rank(text[:2000]))
            label = next(label for label in ranked if label in (self.candidates or self.labels))
            tables.append(
                np.array([[0], [len(text)], [self.labels.index(label)], [0]], np.int32)[:, : len(text)]
            )
        return Rows.of(tables, 4)
