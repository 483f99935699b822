"""The settings of a chunking, checked once, and the ways to name a tokenizer."""

from numbers import Integral
from pathlib import Path
from typing import Any

from bytecite import sentences
from bytecite.chunks.encoders import CHARACTERS, encoder_of
from bytecite.extras import import_extra

RELEASE = "chunks/1"
"""Raise it when a change moves any cut."""

_TIKTOKEN = "tiktoken:"


class Chunker:
    """A tokenizer and the sizes to cut to. It can be pickled.

    `Chunker(500)`, `Chunker(None, 500)` and `Chunker("characters", 500)` all count characters.
    """

    def __init__(self, tokenizer: Any, max_tokens: int | None = None, overlap: int = 0) -> None:
        size: Any = max_tokens
        if isinstance(tokenizer, Integral):
            if max_tokens is not None:
                raise TypeError("Give a size in characters once, and name the overlap: (500, overlap=50).")
            tokenizer, size = None, tokenizer
        self.encoder = encoder_of(tokenizer)
        special = self.encoder.special_tokens
        if not _is_whole(size) or size <= special:
            reason = f", since the tokenizer adds {special} special tokens" if special else ""
            raise ValueError(f"max_tokens must be a whole number over {special}{reason}.")
        self.max_tokens = int(size)
        self.room = self.max_tokens - special
        if not _is_whole(overlap) or not 0 <= overlap < self.room:
            raise ValueError(f"overlap must be a whole number from 0 to {self.room - 1}.")
        self.overlap = int(overlap)

    @property
    def definition(self) -> dict[str, Any]:
        """What decides the cuts, given a document's text and nodes."""
        from bytecite.language.detector import Detector

        return {
            "stage": "chunks",
            "chunker": RELEASE,
            "sentences": [sentences.RELEASE, Detector().method_release],
            "tokenizer": self.encoder.identity,
            "max_tokens": self.max_tokens,
            "overlap": self.overlap,
        }


def load_tokenizer(name: str) -> Any:
    """Load a tokenizer.json or its folder, a Hugging Face name, or `tiktoken:NAME`. Names may download.

    Raises `ValueError` when there is no such tokenizer, and `MissingExtra` without its library.
    """
    if name == CHARACTERS:
        return None
    library = import_extra("tiktoken" if name.startswith(_TIKTOKEN) else "tokenizers", "tokenizers")
    try:
        return _load(library, name)
    except Exception as error:  # tokenizers raises this very class
        cause = str(error).partition("\n")[0].rstrip(".") or type(error).__name__
    advice = "Give the path of a tokenizer.json, a Hugging Face name or tiktoken:NAME."
    raise ValueError(f"The tokenizer {name} could not be loaded: {cause}. {advice}")


def _load(library: Any, name: str) -> Any:
    if name.startswith(_TIKTOKEN):
        return library.get_encoding(name.removeprefix(_TIKTOKEN))
    path = Path(name, "tokenizer.json") if Path(name).is_dir() else Path(name)
    if path.is_file() or path.suffix.lower() == ".json":
        return library.Tokenizer.from_str(path.read_text("utf-8-sig"))
    return library.Tokenizer.from_pretrained(name)


def _is_whole(number: Any) -> bool:
    return isinstance(number, Integral) and not isinstance(number, bool)
