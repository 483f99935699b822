"""What `segment` returns."""

from collections import namedtuple
from dataclasses import dataclass

# A tuple underneath, since a frozen dataclass's own constructor would cost more than finding the sentence.
_Members = namedtuple(
    "_Members", "sent start end clean_start clean_end raw_slice", defaults=(None, None, None)
)


@dataclass(frozen=True, init=False)
class TextSpan(_Members):  # type: ignore[misc]
    """A sentence, and where it lies in the raw text, in `str` indices.

    `raw_slice` is `text[start:end]`. With cleaning, `sent` is the cleaned text from `clean_start` to
    `clean_end`. Without it, `sent` is the raw slice and those two are None.
    """

    __slots__ = ()

    sent: str
    start: int
    end: int
    clean_start: int | None
    clean_end: int | None
    raw_slice: str | None
