"""One face for each kind of tokenizer. The libraries are recognized by shape, and never imported here."""

import functools
import hashlib
import re
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from bytecite.columns.texts import Int64s, offsets_of

CHARACTERS = "characters"

_BEFORE_EITHER, _BEFORE_A_SPACE = b" \n", b" "
_TIKTOKEN_SEAMS = {  # by the digest of the pattern that splits words
    "eeb55ba74cc544ae": _BEFORE_EITHER,  # GPT-2's
    "bf51d578af571878": _BEFORE_EITHER,  # r50k and p50k
    "f021c3d976978e62": _BEFORE_A_SPACE,  # cl100k joins a line feed to the punctuation before it
    "2d1b8dc11e89af71": _BEFORE_A_SPACE,  # and so does o200k
}
_ASCII_WORD = re.compile("[!-~]+")


class Encoded(NamedTuple):
    """Token ids, and the range of scalars that each came from."""

    ids: list[int]
    starts: Int64s
    ends: Int64s


class Characters:
    """Each scalar is a token."""

    identity = CHARACTERS
    special_tokens = 0
    seams = _BEFORE_EITHER

    def count(self, text: str) -> int:
        return len(text)

    def encode(self, text: str, scalar_edges: Int64s) -> Encoded:
        return Encoded(list(map(ord, text)), np.arange(len(text)), np.arange(1, len(text) + 1))


class HuggingFace:
    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = _unlimited(tokenizer) if tokenizer.truncation or tokenizer.padding else tokenizer
        self.special_tokens: int = self._tokenizer.num_special_tokens_to_add(False)

    def __reduce__(self) -> tuple[Any, ...]:
        # A pickled Tokenizer forgets this one setting.
        return _restore, (self._tokenizer, self._tokenizer.encode_special_tokens)

    @functools.cached_property
    def identity(self) -> str:
        splits_special_tokens = b"+" * self._tokenizer.encode_special_tokens
        return _identity("tokenizers", self._tokenizer.to_str().encode() + splits_special_tokens)

    @functools.cached_property
    def seams(self) -> bytes:
        """The white space before which a text can be cut, after a word, and keep its tokens.

        That is known of BERT's and GPT-2's ways to split words, unless an added token could span the cut.
        """
        normalizer, splitter = self._tokenizer.normalizer, self._tokenizer.pre_tokenizer
        match type(normalizer).__name__, type(splitter).__name__:
            case "BertNormalizer" | "NoneType", "BertPreTokenizer":
                pass
            case "NoneType", "ByteLevel" if splitter.use_regex and not splitter.add_prefix_space:
                pass
            case _:
                return b""
        added = self._tokenizer.get_added_tokens_decoder().values()
        is_plain = all(_ASCII_WORD.fullmatch(token.content) and not token.rstrip for token in added)
        return _BEFORE_EITHER if is_plain else b""

    def count(self, text: str) -> int:
        """Without special tokens. This call skips the offsets, and releases the GIL."""
        return len(self._tokenizer.encode_batch_fast([text], add_special_tokens=False)[0])

    def encode(self, text: str, scalar_edges: Int64s) -> Encoded:
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        offsets = np.fromiter(chain.from_iterable(encoding.offsets), np.int64, 2 * len(encoding))
        # A tokenizer that trims spaces from its offsets leaves a token of spaces an empty range.
        ends = np.maximum(offsets[1::2], 1)
        return Encoded(encoding.ids, np.minimum(offsets[0::2], ends - 1), ends)


class Tiktoken:
    """Text that spells a special token is read as ordinary text."""

    special_tokens = 0

    def __init__(self, encoding: Any) -> None:
        self._encoding = encoding
        self.seams = _TIKTOKEN_SEAMS.get(hashlib.sha256(encoding._pat_str.encode()).hexdigest()[:16], b"")

    @functools.cached_property
    def identity(self) -> str:
        # tiktoken's README has users read these two attributes to extend an encoding.
        ranks = sorted(self._encoding._mergeable_ranks.items())
        return _identity("tiktoken", repr((self._encoding._pat_str, ranks)).encode())

    def count(self, text: str) -> int:
        return len(self._encoding.encode_ordinary(text))

    def encode(self, text: str, scalar_edges: Int64s) -> Encoded:
        ids = self._encoding.encode_ordinary(text)
        edges = offsets_of(list(map(len, self._encoding.decode_tokens_bytes(ids))))
        starts = scalar_edges.searchsorted(edges[:-1], "right") - 1
        return Encoded(ids, starts, scalar_edges.searchsorted(edges[1:]))


Encoder = Characters | HuggingFace | Tiktoken


def encoder_of(tokenizer: Any) -> Encoder:
    if tokenizer is None or tokenizer is len or (isinstance(tokenizer, str) and tokenizer == CHARACTERS):
        return Characters()
    tokenizer = getattr(tokenizer, "backend_tokenizer", tokenizer)  # from the transformers library
    if hasattr(tokenizer, "encode_batch_fast"):
        return HuggingFace(tokenizer)
    if hasattr(tokenizer, "encode_ordinary"):
        return Tiktoken(tokenizer)
    raise TypeError(
        "The tokenizer must be a tokenizers.Tokenizer, a tiktoken.Encoding, or None for characters, "
        f"not a {type(tokenizer).__name__}. bytecite.chunks.chunker.load_tokenizer loads one by name."
    )


def _identity(library: str, definition: bytes) -> str:
    return f"{library}@sha256:{hashlib.sha256(definition).hexdigest()}"


def _unlimited(tokenizer: Any) -> Any:
    """A twin without truncation or padding. It shares the model, which is slow to copy."""
    twin = type(tokenizer)(tokenizer.model)
    for part in ("normalizer", "pre_tokenizer", "post_processor", "decoder", "encode_special_tokens"):
        setattr(twin, part, getattr(tokenizer, part))
    twin.add_tokens([token for _, token in sorted(tokenizer.get_added_tokens_decoder().items())])
    return twin


def _restore(tokenizer: Any, encode_special_tokens: bool) -> HuggingFace:
    tokenizer.encode_special_tokens = encode_special_tokens
    return HuggingFace(tokenizer)
