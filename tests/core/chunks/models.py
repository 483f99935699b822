"""The tokenizers that the tests use: one of each family."""

import functools

import tiktoken
from tokenizers import Tokenizer, models, pre_tokenizers

from bytecite.chunks.chunker import load_tokenizer
from tests.needs import missing

PUBLISHED = {
    "bert": "google-bert/bert-base-uncased",
    "gpt2": "openai-community/gpt2",
    "xlm-roberta": "FacebookAI/xlm-roberta-base",
}
NAMES = [*PUBLISHED, "tiktoken", "words", "characters"]
_GPT2_PATTERN = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"


@functools.cache
def tokenizer(name):
    if name == "characters":
        return None
    if name == "words":
        words = Tokenizer(models.WordLevel({"?": 0}, unk_token="?"))
        words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
        return words
    if name == "tiktoken":
        return _as_tiktoken(tokenizer("gpt2"))
    try:
        return load_tokenizer(PUBLISHED[name])
    except ValueError as error:
        return missing(f"This test downloads a tokenizer from Hugging Face. {error}")


def size(name, text):
    """What a user gets by encoding `text`."""
    if name == "characters":
        return len(text)
    return len(tokenizer(name).encode_ordinary(text) if name == "tiktoken" else tokenizer(name).encode(text))


def _as_tiktoken(gpt2):
    """GPT-2's vocabulary spells each byte that does not print as a letter from U+0100 on."""
    printing = {ord(letter) for letter in pre_tokenizers.ByteLevel.alphabet()} & set(range(256))
    byte_of = {chr(byte): byte for byte in printing}
    byte_of |= {chr(256 + number): byte for number, byte in enumerate(sorted(set(range(256)) - printing))}
    ranks = {bytes(map(byte_of.get, token)): rank for token, rank in gpt2.get_vocab().items()}
    special = {"<|endoftext|>": ranks.pop(b"<|endoftext|>")}
    return tiktoken.Encoding(
        "gpt2-copy", pat_str=_GPT2_PATTERN, mergeable_ranks=ranks, special_tokens=special
    )
