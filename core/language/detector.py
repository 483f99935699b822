"""The built-in language detector. Only `detect` loads numba and the model."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bytecite.columns.rows import Rows
from bytecite.columns.texts import Texts
from bytecite.errors import Code, IngestError
from bytecite.language.observations import LanguageLabel
from bytecite.language.parameters import (
    CONFIDENCE,
    END,
    LABEL,
    LABELS,
    METHOD_RELEASE,
    PARAMETERS,
    START,
    UND,
)

__all__ = ["CONFIDENCE", "END", "LABEL", "START", "Detector"]


class Detector:
    """Cuts documents into ranges of one language. It has no state, so threads may share it.

    With `candidates`, every label is one of them or `und`.
    """

    labels: tuple[str, ...] = LABELS
    method_release: str = METHOD_RELEASE

    def __init__(self, candidates: Sequence[str] | None = None) -> None:
        self.candidates = None if candidates is None else _checked(candidates)
        is_outsider = np.full(len(LABELS), self.candidates is not None, np.uint8)
        is_outsider[[LABELS.index(label) for label in self.candidates or ()]] = False
        self._is_outsider = is_outsider.tobytes()

    @property
    def definition(self) -> dict[str, Any]:
        """All that decides the results. The `method_id` is its digest."""
        return {"detector": self.method_release, "candidates": self.candidates and list(self.candidates)}

    def detect(self, texts: Texts) -> Rows:
        """Return ranges that tile each document, unless it is empty or all ASCII white space and controls."""
        from bytecite.language.confidence import ranges_of
        from bytecite.language.model import load_model
        from bytecite.language.stretches import find_stretches

        return ranges_of(
            find_stretches(load_model(), np.frombuffer(self._is_outsider, np.uint8), texts), texts
        )


def _checked(candidates: Sequence[str]) -> tuple[str, ...]:
    tags = [] if isinstance(candidates, str) else [LanguageLabel(str(tag).strip()).tag for tag in candidates]
    labels = {label for tag in tags for label in PARAMETERS["candidate_groups"].get(tag, [tag])} - {
        LABELS[UND]
    }
    if not labels:
        raise IngestError(
            Code.INVALID_LANGUAGE_LABEL, "Candidates are a list of languages, such as ['en', 'fr']."
        )
    if unknown := sorted(labels.difference(LABELS)):
        known = " ".join(LABELS[UND + 1 :])
        raise IngestError(
            Code.INVALID_LANGUAGE_LABEL,
            f"The detector does not know {', '.join(unknown)}. Choose from: {known}.",
        )
    return tuple(sorted(labels))
