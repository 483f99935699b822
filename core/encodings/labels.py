"""The names of encodings, and which library decodes each."""

import functools

from webencodings.labels import LABELS

from bytecite.errors import Code, IngestError

DECLARED = "declared"
"""In place of a label: take the file's own word."""

UTF16, UTF32 = "utf-16", "utf-32"
"""Labels that leave the byte order to a byte-order mark. Without one, it is little-endian."""

WIDE_ENCODINGS = ("utf-16le", "utf-16be", "utf-32le", "utf-32be")
REPLACEMENT = "replacement"

# Raise it when a change to our rules changes any source's text or map.
_RULES = 1

_NAMES: dict[str, str] = {
    **LABELS,
    **dict.fromkeys((UTF16, "ucs-2", "unicode", "csunicode", "iso-10646-ucs-2"), UTF16),
    **{name: name for name in (UTF32, *WIDE_ENCODINGS)},
}


def resolve(label: str) -> str:
    """The lower-case name of the encoding that a label stands for."""
    name = (
        _NAMES.get(label.strip("\t\n\f\r ").lower()) if isinstance(label, str) and label.isascii() else None
    )
    if name is None:
        raise IngestError(
            Code.UNKNOWN_ENCODING,
            f"The encoding must be {DECLARED}, utf-32, utf-32le, utf-32be or a label of the WHATWG Encoding "
            "Standard, such as utf-16, windows-1252, shift_jis, gbk, euc-kr or koi8-r.",
        )
    if name == REPLACEMENT:
        raise no_decoder()
    return name


def no_decoder() -> IngestError:
    return IngestError(
        Code.UNKNOWN_ENCODING,
        "The WHATWG Encoding Standard has no decoder for ISO-2022-KR, ISO-2022-CN or HZ. "
        "Convert the file to UTF-8 first.",
    )


@functools.cache
def decoder_release(name: str) -> str:
    """What the recipe records of the decoder. UTF-16 and UTF-32 have no tables for a release to change."""
    if name in WIDE_ENCODINGS:
        return f"transcode/{_RULES} python-codecs"
    from importlib.metadata import version

    return f"transcode/{_RULES} turbohtml/{version('turbohtml')}"
