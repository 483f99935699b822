import dataclasses
import pickle
import random

import pytest
import regex

from bytecite import TextSpan, segment
from tests import hostile
from tests.needs import cases

MARKS = [
    *".!?…。．\"'“”«»()[]「」•-*#|:;\0\ud800\ue000\ue021A",
    ". ",
    "1. ",
    "2. ",
    "a) ",
    "Mr. ",
    " The",
    "\n\n",
    ":)",
]


def noisy_texts(count):
    rng = random.Random(6)
    for _ in range(count):
        pieces = rng.sample(MARKS, rng.choice([2, 5, 15])) + rng.sample(
            hostile.PIECES, rng.choice([1, 4, 12])
        )
        yield (
            "".join(rng.choices([*pieces, " "], k=rng.randrange(50))),
            rng.choice(["en", "de", "el", "ja", "und"]),
        )


def assert_lossless(text, spans):
    end = 0
    for span in spans:
        assert end <= span.start < span.end
        assert span.sent == span.raw_slice == text[span.start : span.end]
        assert regex.fullmatch(r"\p{White_Space}*", text[end : span.start])
        end = span.end
    assert regex.fullmatch(r"\p{White_Space}*", text[end:])


@pytest.mark.parametrize("case", cases("segment"))
def test_shared_cases(case):
    spans = segment(case["text"], **case["args"])
    assert_lossless(case["text"], spans)
    if "spans" in case["expect"]:
        assert [[span.start, span.end] for span in spans] == case["expect"]["spans"]


def test_any_text_loses_only_white_space():
    for text, language in noisy_texts(20_000):
        assert_lossless(text, segment(text, language))


def test_no_sentence_starts_or_ends_inside_a_grapheme_cluster():
    for text, language in noisy_texts(20_000):
        edges = {0, *(cluster.end() for cluster in regex.finditer(r"\X", text))}
        assert {edge for span in segment(text, language) for edge in (span.start, span.end)} <= edges, ascii(
            text
        )


def test_private_use_characters_stay_as_they_are():
    masks = "".join(map(chr, range(0xE000, 0xE022)))
    assert [span.sent for span in segment(f"Dr. Lee{masks} came. So did I.")] == [
        f"Dr. Lee{masks} came.",
        "So did I.",
    ]


@pytest.mark.parametrize("text", ["", " ", "\r\n\u3000"])
@pytest.mark.parametrize("clean", [False, True])
def test_blank_text_has_no_sentences(text, clean):
    assert segment(text, clean=clean) == []


def test_every_terminator_of_unicode_ends_a_sentence():
    terminators = regex.findall(r"\p{Sentence_Terminal}", "".join(map(chr, range(0x110000))))
    terminators.remove("၊")  # Burmese uses it as a comma
    assert [mark for mark in terminators if len(segment(f"Some words{mark} More words", "und")) != 2] == []


def test_spans_are_frozen_dataclasses():
    (span,) = segment(" Hello.")
    assert type(span) is TextSpan
    assert span == TextSpan("Hello.", 1, 7, None, None, "Hello.") == pickle.loads(pickle.dumps(span))
    with pytest.raises(dataclasses.FrozenInstanceError):
        span.start = 0


def test_wrong_types_are_named():
    with pytest.raises(TypeError, match="not bytes"):
        segment(b"Hello.")
    with pytest.raises(TypeError, match="language must be a tag"):
        segment("Hello.", None)


@pytest.mark.timeout(180)
@pytest.mark.parametrize(
    "unit", [".", ". ", '"', '." ', "(", ")", "[", ".[", "A. ) ", "1. a\n", "! :) ", "``a ", "a-\n"]
)
@pytest.mark.parametrize(
    "opening", ["", "|" + "a" * 300_000, "•" + " " * 300_000], ids=["bare", "bar", "bullet"]
)
def test_a_megabyte_of_marks_takes_linear_time(opening, unit):
    text = opening + unit * (1_000_000 // len(unit))
    assert segment(text)[-1].end == len(text.rstrip())
