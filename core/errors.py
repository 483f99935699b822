"""Why a source was rejected or a request refused."""

from enum import StrEnum
from typing import Any


class Code(StrEnum):
    """Every value of `IngestError.code`."""

    INVALID_POLICY = "InvalidPolicy"
    INPUT_TOO_LARGE = "InputTooLarge"
    EMPTY_TEXT = "EmptyText"
    UTF8_BOM_FORBIDDEN = "Utf8BomForbidden"
    UNSUPPORTED_BOM = "UnsupportedBom"
    INVALID_UTF8 = "InvalidUtf8"
    DISALLOWED_NUL = "DisallowedNul"
    CLUSTER_TOO_LARGE = "ClusterTooLarge"
    MAPPING_INVARIANT = "MappingInvariant"
    OUTPUT_TOO_LARGE = "OutputTooLarge"
    TOO_MANY_LINES = "TooManyLines"
    TOO_MANY_BLOCKS = "TooManyBlocks"

    UNKNOWN_FORMAT = "UnknownFormat"
    UNKNOWN_ENCODING = "UnknownEncoding"
    INVALID_ENCODING = "InvalidEncoding"
    ENCODING_CONFLICT = "EncodingConflict"

    CHUNK_TOO_SMALL = "ChunkTooSmall"

    UNREADABLE = "Unreadable"
    INVALID_COMPRESSION = "InvalidCompression"
    INVALID_RECORD = "InvalidRecord"
    ERASED = "Erased"

    INVALID_NORMALIZED_SPAN = "InvalidNormalizedSpan"
    INVALID_SOURCE_SPAN = "InvalidSourceSpan"
    INVALID_LANGUAGE_LABEL = "InvalidLanguageLabel"
    INVALID_LANGUAGE_CONFIDENCE = "InvalidLanguageConfidence"
    INVALID_METHOD_RELEASE = "InvalidMethodRelease"
    INVALID_CITATION = "InvalidCitation"
    CITATION_MISMATCH = "CitationMismatch"


class IngestError(ValueError):
    """A typed failure, with the source offset at fault where there is one. It never holds content."""

    def __init__(self, code: str, message: str, offset: int | None = None) -> None:
        self.code = str(code)
        self.message = message
        self.offset = offset

    def __str__(self) -> str:
        where = "" if self.offset is None else f" at source byte {self.offset}"
        return f"{self.code}{where}: {self.message}"

    def __repr__(self) -> str:
        return f"IngestError({self.code!r}, {self.message!r}, {self.offset!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return IngestError, (self.code, self.message, self.offset)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, IngestError) and self.__reduce__() == other.__reduce__()

    def __hash__(self) -> int:
        return hash(self.__reduce__())


Errors = dict[int, IngestError]
"""The rejected documents of a batch, by row."""
