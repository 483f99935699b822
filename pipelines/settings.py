"""The flags that shape a corpus's rows. Reading them loads neither Beam nor numba."""

import functools
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bytecite.extraction import check_extracts, structure_method
from bytecite.identity import canonical_json, id_of
from bytecite.language.detector import Detector
from bytecite.policy import DEFAULT_POLICY, TextIngestPolicy
from bytecite.recipe import UTF8, check_format, recipe_for, resolve_encoding
from bytecite.schemas.chunks import chunks_method
from bytecite.schemas.findings import languages_method
from bytecite.sources.options import ReadOptions

if TYPE_CHECKING:
    from bytecite.chunks.chunker import Chunker

RECORD_FLAGS = ("text_field", "id_field", "keep_fields")
LATER_STAGE_FLAGS = ("language", "candidates", "extract", "chunk_tokens", "chunk_overlap", "tokenizer")


class WrongFlag(ValueError):
    """A value, or a mix of flags, that no run can have."""


@dataclass(frozen=True)
class Settings:
    """One field for each of the command's flags. A wrong value raises ValueError."""

    format: str = "auto"
    encoding: str | None = None
    clean: bool = False
    language: str = "auto"
    candidates: tuple[str, ...] = ()
    extract: tuple[str, ...] = ()
    large: bool = False
    text_field: str = "text"
    id_field: str = "id"
    keep_fields: tuple[str, ...] = ()
    chunk_tokens: int | None = None
    chunk_overlap: int = 0
    tokenizer: str | None = None

    def __post_init__(self) -> None:
        if self.format != "auto":
            check_format(self.format)
        if self.language not in ("auto", "none"):
            raise ValueError("--language is auto or none. To narrow the detector, use --candidates.")
        if self.candidates and self.language == "none":
            raise ValueError("--candidates needs --language auto.")
        if self.chunk_tokens is None and (self.tokenizer or self.chunk_overlap):
            raise ValueError("--tokenizer and --chunk-overlap need --chunk-tokens.")
        canonical: dict[str, Any] = {
            "encoding": None if self.encoding is None else resolve_encoding(self.encoding),
            "candidates": tuple(Detector(self.candidates).candidates or ()) if self.candidates else (),
            "extract": check_extracts(self.extract),
            "keep_fields": tuple(dict.fromkeys(self.keep_fields)),
        }
        if self.tokenizer and os.path.exists(self.tokenizer):  # noqa: PTH110 (a long name makes Path raise)
            canonical["tokenizer"] = str(Path(self.tokenizer).absolute())  # `reprocess` may run elsewhere
        vars(self).update(canonical)

    @classmethod
    def amended(cls, earlier: Mapping[str, Any], flags: Mapping[str, Any]) -> "Settings":
        """`flags` over `earlier` ones, with the tokenizer loaded. Any fault raises `WrongFlag`."""
        implied: dict[str, Any] = {"language": "auto"} if flags.get("candidates") else {}
        implied |= {"candidates": ()} if flags.get("language") == "none" else {}
        try:
            settings = cls(**{**earlier, **implied, **flags})
            _ = settings.chunker
        except ValueError as error:
            raise WrongFlag(getattr(error, "message", str(error))) from None
        return settings

    @property
    def policy(self) -> TextIngestPolicy:
        return TextIngestPolicy.large() if self.large else DEFAULT_POLICY

    @property
    def read_options(self) -> ReadOptions:
        return ReadOptions(self.text_field, self.id_field, self.keep_fields, self.policy)

    @functools.cached_property
    def chunker(self) -> "Chunker | None":
        """It is pickled with the settings, since a cluster's workers may be unable to load a tokenizer."""
        if self.chunk_tokens is None:
            return None
        from bytecite.chunks.chunker import Chunker, load_tokenizer

        return Chunker(
            self.tokenizer and load_tokenizer(self.tokenizer), self.chunk_tokens, self.chunk_overlap
        )

    def flags(self) -> dict[str, Any]:
        """As JSON values, from which `Settings(**flags)` is equal to this."""
        return {
            name: list(value) if isinstance(value, tuple) else value for name, value in asdict(self).items()
        }

    def methods(self, format: str) -> dict[str, str]:
        """The method id of each stage that runs, by its table, for a document of a resolved format."""
        detector = Detector(self.candidates or None)
        languages = languages_method([detector.definition]) if self.language == "auto" else None
        methods = {
            "structure": structure_method(format, self.extract),
            "languages": languages,
            "chunks": self.chunker and chunks_method(self.chunker, format, languages),
        }
        return {table: id_of(method) for table, method in methods.items() if method}

    def definition(self, named_format: str, holds_records: bool) -> str:
        """All that shapes the rows of one kind of file: the flags that bear on it, and each release."""
        format = named_format if self.format == "auto" else self.format
        ignored = ("encoding",) if holds_records else RECORD_FLAGS
        flags = {name: value for name, value in self.flags().items() if name not in ignored}
        recipe = recipe_for(
            format, self.encoding if self.encoding and not holds_records else UTF8, self.clean
        )
        return canonical_json({"flags": flags, "recipe": recipe.id, "methods": self.methods(format)})
