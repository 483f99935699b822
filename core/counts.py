"""What is counted for each document."""

from typing import NamedTuple


class Counts(NamedTuple):
    """A batch holds these as a row of integers each, in this order."""

    original_bytes: int
    decoded_bytes: int
    normalized_bytes: int
    scalars: int
    graphemes: int
    crlf_rewrites: int
    bare_cr_rewrites: int
    nfc_changed: bool
    had_utf8_bom: bool
