"""What the security scan says of a range of text."""

from dataclasses import dataclass

from bytecite.columns.texts import Int32s
from bytecite.security import KINDS
from bytecite.spans import NormalizedSpan


@dataclass(frozen=True, slots=True)
class SecurityObservation:
    """A range that deserves a look. `kind` is one of `bytecite.security.KINDS`."""

    kind: str
    normalized: NormalizedSpan


def observations_from(fields: Int32s) -> list[SecurityObservation]:
    """The values of one document's rows."""
    return [SecurityObservation(KINDS[kind], NormalizedSpan(*span)) for kind, *span in fields.T.tolist()]
