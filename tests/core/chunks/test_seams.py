"""Where counts are taken to add up, tiktoken's own patterns must never join the two sides."""

import random

import pytest
import regex
import tiktoken
from tiktoken_ext import openai_public

from bytecite.chunks.encoders import encoder_of

PIECES = ["a", "Bc", "é", "語", "12", ".", "'s", "'", "/", "!)", " ", "  ", "\n", "\n\n", "\t", "\u0301"]


def encoding_with(pattern):
    ranks = {bytes([byte]): byte for byte in range(256)}
    return tiktoken.Encoding("bytes", pat_str=pattern, mergeable_ranks=ranks, special_tokens={})


@pytest.mark.parametrize("name", ["r50k_base", "cl100k_base", "o200k_base"])
def test_a_cut_at_a_seam_changes_no_word(name, monkeypatch):
    monkeypatch.setattr(openai_public, "load_tiktoken_bpe", lambda *address, **checks: {})
    pattern, rng = getattr(openai_public, name)()["pat_str"], random.Random(0)
    seams, words = encoder_of(encoding_with(pattern)).seams, regex.compile(pattern).findall
    for _ in range(3000):
        left, right = ("".join(rng.choices(PIECES, k=4)).rstrip() + rng.choice(PIECES[:10]) for _ in "lr")
        right = chr(rng.choice(seams)) + right
        assert words(left) + words(right) == words(left + right)


def test_a_pattern_that_is_not_known_has_no_seams():
    assert not encoder_of(encoding_with(r"\S+ ?|\s")).seams
