"""Language observations for documents in memory."""

from collections.abc import Iterable, Sequence
from itertools import pairwise, repeat

from bytecite.batch import DocumentBatch
from bytecite.columns.texts import Texts
from bytecite.document import TextDocument
from bytecite.errors import IngestError
from bytecite.language.detector import CONFIDENCE, END, LABEL, START, Detector
from bytecite.language.observations import LanguageLabel, LanguageObservation
from bytecite.spans import NormalizedSpan

_LABELS = tuple(map(LanguageLabel, Detector.labels))


def detect_languages(
    docs: Iterable[TextDocument | IngestError], candidates: Sequence[str] | None = None
) -> list[list[LanguageObservation]]:
    """Return each document's ranges in order, and leave the documents as they are.

    A rejected item of `ingest_many` has no range. With `candidates`, every label is one of them or `und`.
    """
    detector = Detector(candidates)
    ranges = detector.detect(_texts_of(docs))
    observations = list(
        map(
            LanguageObservation,
            NormalizedSpan.many(ranges.field(START), ranges.field(END)),
            map(_LABELS.__getitem__, ranges.field(LABEL).tolist()),
            ranges.field(CONFIDENCE).tolist(),
            repeat(detector.method_release),
        )
    )
    return [observations[first:end] for first, end in pairwise(ranges.firsts.tolist())]


def _texts_of(docs: Iterable[TextDocument | IngestError]) -> Texts:
    if isinstance(docs, DocumentBatch) and not docs.errors:
        return docs.normalized.mapped.texts
    try:
        return Texts.of([b"" if isinstance(doc, IngestError) else doc.normalized for doc in docs])
    except (AttributeError, TypeError):
        pass
    raise TypeError("detect_languages takes a list of documents from ingest, or the result of ingest_many.")
