"""What a detector says of a range of text."""

import re
from dataclasses import dataclass

from bytecite.errors import Code, IngestError
from bytecite.spans import NormalizedSpan

MAX_CONFIDENCE = 10_000

_MAX_LABEL_BYTES = 63
_LABEL = re.compile(r"[A-Za-z]{2,8}(-[A-Za-z0-9]{1,8})*")
_METHOD_RELEASE = re.compile(r"(?=.*[!-~])[ -~]{1,256}")


@dataclass(frozen=True, slots=True, order=True)
class LanguageLabel:
    """A label in the shape of a language tag, kept in lower case. No registry is consulted."""

    tag: str

    def __post_init__(self) -> None:
        if not (
            isinstance(self.tag, str) and len(self.tag) <= _MAX_LABEL_BYTES and _LABEL.fullmatch(self.tag)
        ):
            shape = "2 to 8 ASCII letters, then subtags of 1 to 8 letters or digits, at most 63 bytes in all"
            raise IngestError(Code.INVALID_LANGUAGE_LABEL, f"A label is {shape}.")
        object.__setattr__(self, "tag", self.tag.lower())

    @classmethod
    def parse(cls, tag: str) -> "LanguageLabel":
        return cls(tag)

    def __str__(self) -> str:
        return self.tag


@dataclass(frozen=True, slots=True)
class LanguageObservation:
    """One method's claim about one range. Observations may overlap and disagree."""

    normalized: NormalizedSpan
    label: LanguageLabel
    confidence_basis_points: int
    method_release: str

    def validate(self) -> None:
        """Check all but the span, which only a document can judge."""
        if not isinstance(self.label, LanguageLabel):
            raise IngestError(Code.INVALID_LANGUAGE_LABEL, "The label must come from LanguageLabel.parse.")
        confidence = self.confidence_basis_points
        if type(confidence) is not int or not 0 <= confidence <= MAX_CONFIDENCE:
            raise IngestError(Code.INVALID_LANGUAGE_CONFIDENCE, "Confidence is an integer from 0 to 10,000.")
        check_method_release(self.method_release)


def check_method_release(release: object) -> None:
    if not (isinstance(release, str) and _METHOD_RELEASE.fullmatch(release)):
        raise IngestError(
            Code.INVALID_METHOD_RELEASE, "A method release is 1 to 256 printable ASCII characters."
        )
