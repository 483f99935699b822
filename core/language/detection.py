"""Language observations for documents in memory."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Protocol

from bytecite.columns.texts import Texts
from bytecite.errors import IngestError
from bytecite.language.detector import Detector
from bytecite.language.observations import LanguageLabel, LanguageObservation
from bytecite.spans import NormalizedSpan


class _Document(Protocol):
    @property
    def normalized(self) -> bytes: ...


def detect_languages(
    docs: Iterable[_Document | IngestError], candidates: Sequence[str] | None = None
) -> list[list[LanguageObservation]]:
    """Return each document's ranges in order. A rejected item of `ingest_many` has none."""
    detector = Detector(candidates)
    rows = detector.detect(
        Texts.of([b"" if isinstance(doc, IngestError) else doc.normalized for doc in docs])
    )
    observations = [
        LanguageObservation(
            NormalizedSpan(start, end),
            LanguageLabel(detector.labels[label]),
            confidence,
            detector.method_release,
        )
        for start, end, label, confidence in zip(*rows.fields[:, : rows.firsts[-1]].tolist(), strict=True)
    ]
    return [observations[first:last] for first, last in itertools.pairwise(rows.firsts.tolist())]
