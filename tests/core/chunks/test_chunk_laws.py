"""What holds for every text, tokenizer and size."""

import itertools
import os
import random

import pytest
import regex
from tokenizers import AddedToken, Tokenizer

import bytecite
from tests import hostile
from tests.core.chunks.models import NAMES, size, tokenizer
from tests.needs import cases

ROUNDS = int(os.environ.get("BYTECITE_ROUNDS", 60))
PROSE = [
    *["The harbour froze. ", "Nobody sailed that week, and the nets stayed dry. ", "Why? ", "again "] * 2,
    *["\n\n", "\r\n\r\n", "\n", "\n# Tides\n", "\n\n## Cafe\u0301\n\n", "\n```\na\n\nb\n```\n", "- item\n"],
    *[
        "港は凍った。",
        "誰も船を出さなかった",
        "항구가 얼었다. ",
        "👩‍👩‍👧",
        "🇳🇴🇸🇪",
        "=" * 40,
        "x" * 120,
        "<|endoftext|>",
        "[SEP]",
    ],
]


def samples(name):
    rng = random.Random(name)
    for _ in range(ROUNDS):
        pieces = [rng.choice(PROSE) if rng.random() < 0.85 else hostile.text(rng, 8) for _ in range(60)]
        text = hostile.text(rng) if rng.random() < 0.3 else "".join(pieces[: rng.randrange(60)])
        doc = bytecite.ingest(f"{text}.".encode(), format=rng.choice(["text", "markdown", "code:python"]))
        yield rng, doc, rng.choice([7, 8, 12, 20, 45, 100, 200])


def spans_of(pattern, text):
    """The byte spans of a pattern's matches."""
    offsets = list(itertools.accumulate((len(scalar.encode()) for scalar in text), initial=0))
    return [(offsets[found.start()], offsets[found.end()]) for found in regex.finditer(pattern, text)]


def units_of(doc):
    """Each block, sentence, word and cluster, less the white space at its edges."""
    clusters = [
        span for span in spans_of(r"\X", doc.text) if regex.search(r"\P{White_Space}", slice_of(doc, span))
    ]
    words = []
    for start, end in clusters:
        words.append((words.pop()[0] if words and words[-1][1] == start else start, end))
    larger = [block.normalized for block in doc.blocks] + (
        doc.sentences() if "code" not in doc.recipe.format else []
    )
    inner = ([cluster for cluster in clusters if start <= cluster[0] < end] for start, end in larger)
    return clusters, words, [(inside[0][0], inside[-1][1]) for inside in inner if inside]


def slice_of(doc, span):
    return doc.normalized[span[0] : span[1]].decode()


def assert_placed_and_fitting(doc, chunks, name, max_tokens):
    for number, chunk in enumerate(chunks):
        assert chunk.number == number
        assert chunk.text == doc.normalized_slice(chunk.normalized)
        assert chunk.original_cover == doc.original_cover_for(chunk.normalized)
        assert chunk.tokens == size(name, chunk.text) <= max_tokens
    ends, starts = [chunk.normalized.end for chunk in chunks], [chunk.normalized.start for chunk in chunks]
    gaps = zip([0, *ends], [*starts, None], strict=True)
    assert not any(regex.search(r"\P{White_Space}", slice_of(doc, gap)) for gap in gaps)


@pytest.mark.parametrize("name", NAMES)
def test_chunks_fit_hold_each_character_once_and_cut_no_unit_that_fits(name):
    for _, doc, max_tokens in samples(name):
        chunks = doc.chunks(tokenizer(name), max_tokens)
        assert_placed_and_fitting(doc, chunks, name, max_tokens)
        assert all(one.normalized.end <= other.normalized.start for one, other in itertools.pairwise(chunks))
        clusters, words, larger = units_of(doc)
        headings = [node.normalized for node in doc.nodes if node.kind == "heading"]
        for cut in (chunk.normalized.end for chunk in chunks):
            # A sentence may end inside a word, and a heading inside a block or a sentence.
            units = clusters + (words if not any(end == cut for _, end in larger) else [])
            units += [
                (start, end) for start, end in larger if not any(start < h.start < end for h in headings)
            ]
            for unit in units:
                if unit[0] < cut < unit[1]:
                    assert size(name, slice_of(doc, unit)) > max_tokens, (doc.text, max_tokens, unit)


@pytest.mark.parametrize("name", NAMES)
def test_overlapping_chunks_fit_advance_and_share_at_most_the_overlap(name):
    overlaps = 0
    for rng, doc, max_tokens in samples(name):
        overlap = rng.randrange(1, max_tokens - size(name, ""))
        chunks = doc.chunks(tokenizer(name), max_tokens, overlap)
        assert_placed_and_fitting(doc, chunks, name, max_tokens)
        for (start, end), (next_start, next_end) in itertools.pairwise(chunk.normalized for chunk in chunks):
            assert start < next_start and end < next_end
            assert size(name, slice_of(doc, (next_start, end))) - size(name, "") <= overlap
            overlaps += next_start < end
        for chunk in chunks:
            for edge in chunk.normalized:
                if not doc.clusters.is_edge(edge):
                    assert size(name, slice_of(doc, doc.clusters.widen(edge, edge))) > max_tokens
    assert overlaps > ROUNDS


@pytest.mark.parametrize("name", NAMES)
def test_a_text_that_just_fits_is_one_chunk(name):
    for _, doc, _ in samples(name):
        plain = bytecite.ingest(b"A " + doc.normalized)
        assert [chunk.text for chunk in plain.chunks(tokenizer(name), size(name, plain.text))] == [plain.text]


@pytest.mark.parametrize("case", cases("chunks"))
def test_shared_cases(case):
    doc = bytecite.ingest(bytes.fromhex(case["source_hex"]))
    chunks = doc.chunks(tokenizer("words"), **case["args"])
    assert_placed_and_fitting(doc, chunks, "words", case["args"]["max_tokens"])
    spans = [chunk.normalized for chunk in chunks]
    inside = [any(a <= start and end <= b for a, b in spans) for start, end in spans_of(r"\S+", doc.text)]
    assert sum(inside) == case["expect"]["words"]


@pytest.mark.parametrize(
    "added", [AddedToken("again. Why"), AddedToken("again.", rstrip=True)], ids=["space", "rstrip"]
)
def test_counts_stay_exact_when_an_added_token_spans_a_break(added):
    extended = Tokenizer.from_str(tokenizer("gpt2").to_str())
    extended.add_tokens([added])
    rng = random.Random(0)
    doc = bytecite.ingest("".join(rng.choices(["Try again. ", "Why not? ", "Zyxqw 12345. "], k=300)).encode())
    for max_tokens in (12, 30):
        for chunk in doc.chunks(extended, max_tokens):
            assert chunk.tokens == len(extended.encode(chunk.text)) <= max_tokens
