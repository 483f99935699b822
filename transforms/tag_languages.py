"""The fourth stage."""

import json
import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

import pyarrow as pa

from bytecite.columns.arrow import (
    labels_from_arrow,
    labels_to_arrow,
    lists_to_arrow,
    repeated,
    rows_from_arrow,
    texts_from_arrow,
)
from bytecite.document import TextDocument
from bytecite.errors import Code, IngestError
from bytecite.language.detector import CONFIDENCE, END, LABEL, START, Detector
from bytecite.language.observations import LanguageObservation, check_method_release
from bytecite.schemas.batches import OBSERVATION_LIST, definitions, with_columns
from bytecite.schemas.findings import languages_method, observations_from_arrow, observations_to_arrow
from bytecite.transforms.stage import Batch, Stage, StageFn, count
from bytecite.transforms.to_documents import documents_by_row


class LanguageDetector(Protocol):
    """A user's detector. It must pickle, and `method_release` must change when its answers can."""

    method_release: str

    def __call__(self, document: TextDocument, /) -> Iterable[LanguageObservation]: ...


class TagLanguages(Stage):
    """Labels ranges of each text with their language, and `und` where it cannot tell.

    Takes STRUCTURED batches and gives TAGGED ones. `candidates` narrows the built-in detector. The
    observations of `detectors`, and those that documents already have, are kept beside its own. A detector
    that fails on a document adds nothing to it and is counted; no row is ever rejected here.
    """

    def __init__(
        self, candidates: Sequence[str] | None = None, detectors: Sequence[LanguageDetector] = ()
    ) -> None:
        super().__init__(TagLanguagesFn(candidates, detectors))


class TagLanguagesFn(StageFn):
    needs = "lines"

    def __init__(
        self, candidates: Sequence[str] | None = None, detectors: Sequence[LanguageDetector] = ()
    ) -> None:
        self._detector, self._others = Detector(candidates), [*map(_checked, detectors)]
        self._definitions = [
            self._detector.definition,
            *({"detector": other.method_release} for other in self._others),
        ]
        if len({definition["detector"] for definition in self._definitions}) < len(self._definitions):
            raise ValueError("Each detector needs a method_release of its own.")

    def apply(self, batch: Batch) -> Iterator[Batch]:
        observations = self._detect(batch)
        if self._others or "observations" in batch.schema.names:
            observations = observations_to_arrow(
                self._beside_others(batch, observations_from_arrow(observations))
            )
        yield with_columns(batch, {"observations": observations, "languages_method": self._methods(batch)})

    def _detect(self, batch: Batch) -> pa.Array:
        if "detected" in batch.schema.names and self._detector.candidates is None:
            found = rows_from_arrow(batch["detected"])
        else:
            found = self._detector.detect(texts_from_arrow(batch["text"]))
        labels = labels_to_arrow(self._detector.labels, found.field(LABEL))
        release = repeated(self._detector.method_release, len(labels))
        members = [found.field(START), found.field(END), labels, found.field(CONFIDENCE), release]
        return lists_to_arrow(members, found.firsts, OBSERVATION_LIST)

    def _beside_others(
        self, batch: Batch, ours: list[list[LanguageObservation]]
    ) -> list[list[LanguageObservation]]:
        run_again = {definition["detector"] for definition in self._definitions}
        for row, document in documents_by_row(batch):
            ours[row] += [old for old in document.observations if old.method_release not in run_again]
            for detector in self._others:
                ours[row] += _observe(detector, document)
        return ours

    def _methods(self, batch: Batch) -> pa.Array:
        has_earlier = "languages_method" in batch.schema.names
        earlier, picks = labels_from_arrow(
            batch["languages_method"] if has_earlier else repeated("{}", len(batch))
        )
        kept = (json.loads(method).get("detectors", []) for method in earlier)
        return definitions([languages_method([*detectors, *self._definitions]) for detectors in kept], picks)


def _checked(detector: LanguageDetector) -> LanguageDetector:
    if not callable(detector) or not hasattr(detector, "method_release"):
        raise TypeError("A detector is a callable that takes a TextDocument and has a method_release.")
    check_method_release(detector.method_release)
    return detector


def _observe(detector: LanguageDetector, document: TextDocument) -> list[LanguageObservation]:
    try:
        observations = list(detector(document))
        for observation in observations:
            document.check_span(observation.normalized)
            observation.validate()
            if observation.method_release != detector.method_release:
                raise IngestError(Code.INVALID_METHOD_RELEASE, "It is not the detector's own.")
    except Exception as error:  # its message may hold content, so only its type is told
        count("detector_failures", 1)
        failure = error.code if isinstance(error, IngestError) else type(error).__name__
        logging.getLogger("bytecite").warning(
            "%s failed on %r: %s", detector.method_release, document, failure
        )
        return []
    return observations
