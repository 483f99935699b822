import copy
import random
import unicodedata

import pytest
from tokenizers import processors

import bytecite
from tests import hostile
from tests.core.chunks.models import NAMES, tokenizer

WORDS = ["Café", "naïve", "👩‍👩‍👧", "한국어", "end"]
SOURCE = b"\xef\xbb\xbf" + unicodedata.normalize("NFD", "\r\n".join(WORDS)).encode()


@pytest.mark.parametrize("name", NAMES)
def test_each_words_tokens_cover_exactly_its_source_bytes(name):
    doc = bytecite.ingest(SOURCE)
    tokens = doc.tokens(tokenizer(name))
    for line, word in zip(doc.lines, WORDS, strict=True):
        inside = [
            token for token in tokens if line.content.start <= token.normalized.start < line.content.end
        ]
        assert (inside[0].normalized.start, inside[-1].normalized.end) == tuple(line.content)
        cited = SOURCE[inside[0].original_cover.start : inside[-1].original_cover.end]
        assert cited.decode() == unicodedata.normalize("NFD", word)


def test_wordpiece_jamo_each_cite_their_syllable():
    doc = bytecite.ingest(unicodedata.normalize("NFD", "한어").encode())
    covers = [tuple(token.original_cover) for token in doc.tokens(tokenizer("bert"))]
    assert covers == [(0, 9)] * 3 + [(9, 15)] * 2


@pytest.mark.parametrize("name", NAMES[:3])
def test_ids_are_the_tokenizers_and_covers_are_the_documents(name):
    rng = random.Random(name)
    for _ in range(100):
        doc = bytecite.ingest(f".{hostile.text(rng)}".encode())
        tokens = doc.tokens(tokenizer(name))
        assert [token.id for token in tokens] == tokenizer(name).encode(
            doc.text, add_special_tokens=False
        ).ids
        assert all(token.original_cover == doc.original_cover_for(token.normalized) for token in tokens)


def test_tiktoken_and_hugging_face_agree_on_gpt2():
    rng = random.Random(1)
    for _ in range(100):
        doc = bytecite.ingest("".join(rng.choices([*WORDS, " ", "  ", "\r\n", "e\u0301"], k=20)).encode())
        assert doc.tokens(tokenizer("tiktoken")) == doc.tokens(tokenizer("gpt2"))


def test_a_space_keeps_a_span_when_the_tokenizer_trims_offsets():
    trimming = copy.copy(tokenizer("gpt2"))
    trimming.post_processor = processors.ByteLevel(trim_offsets=True)
    doc = bytecite.ingest(b"a  b")
    assert [doc.normalized_slice(token.normalized) for token in doc.tokens(trimming)] == ["a", " ", "b"]


def test_text_that_the_tokenizer_drops_has_no_tokens():
    assert bytecite.ingest(b" \n").tokens(tokenizer("bert")) == []
