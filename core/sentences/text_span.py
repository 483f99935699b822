"""What `segment` returns."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class TextSpan:
    """A sentence, and where it lies in the raw text, in `str` indices.

    `raw_slice` is `text[start:end]`. With cleaning, `sent` is the cleaned text from `clean_start` to
    `clean_end`. Without it, `sent` is the raw slice and those two are None.
    """

    sent: str
    start: int
    end: int
    clean_start: int | None = None
    clean_end: int | None = None
    raw_slice: str | None = None
