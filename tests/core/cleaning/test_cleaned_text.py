import random
import re

import pytest

from benchmarks.sentences_pages import wrong_spans
from bytecite import IngestError, TextSpan, clean_text, segment
from tests import hostile

EXAMPLE = "<p>Hello world! This is a test sentence.</p>"
DAMAGE = [
    "<p>",
    "</p>",
    "<b>",
    "<br>",
    "&amp;",
    "&#233;",
    "``",
    "''",
    "-\n",
    "\r\n",
    ". ",
    "。",
    "The",
    "\0",
    "\ud800",
]


def test_the_example_of_the_specification():
    assert segment(EXAMPLE, clean=True) == [
        TextSpan("Hello world!", 3, 15, 0, 12, "Hello world!"),
        TextSpan("This is a test sentence.", 16, 40, 13, 37, "This is a test sentence."),
    ]
    cleaned = clean_text(EXAMPLE)
    assert [cleaned.clean_to_raw(index) for index in (0, 12, 13, 37)] == [3, 15, 16, 40]
    assert cleaned.clean_span_to_raw_span(13, 37) == (16, 40)


def test_the_map_counts_str_indices():
    raw = "\ufeff😀 <i>cafe\u0301</i> &eacute;"
    cleaned = clean_text(raw)
    assert cleaned.text == "😀 café é"
    slices = [raw[slice(*cleaned.clean_span_to_raw_span(index, index + 1))] for index in range(8)]
    assert slices == ["😀", " ", "c", "a", "f", "e\u0301", " ", "&eacute;"]


@pytest.mark.parametrize(("start", "end"), [(-1, 2), (3, 2), (0, 38)])
def test_a_span_outside_the_text_is_refused(start, end):
    with pytest.raises(IngestError, match="InvalidNormalizedSpan"):
        clean_text(EXAMPLE).clean_span_to_raw_span(start, end)


def test_text_that_is_all_markup_is_empty():
    cleaned = clean_text("<p></p>")
    assert (cleaned.text, cleaned.clean_to_raw(0)) == ("", 0)


def test_spans_stay_exact_after_thousands_of_edits():
    raws = [f"Caf&eacute; <b>😀{number}</b> is an exam-\r\nple of\n``this.''" for number in range(3000)]
    page = "".join(f"<p class='x'>{raw}</p>\r\n" for raw in raws)
    spans = segment(page, clean=True)
    assert [span.raw_slice for span in spans] == raws
    assert [span.sent for span in spans] == [
        f'Café 😀{number} is an example of "this."' for number in range(3000)
    ]
    assert wrong_spans(page, spans) == []
    assert wrong_spans(" " * 9 + page, spans)


def test_any_text_gives_ordered_spans_that_are_exact_on_both_sides():
    rng = random.Random(6)
    for _ in range(3000):
        raw = "".join(rng.choices(rng.sample(DAMAGE, 6) + rng.sample(hostile.PIECES, 5), k=rng.randrange(40)))
        cleaned, end = clean_text(raw), 0
        for span in segment(raw, clean=True):
            assert end <= span.start < span.end <= len(raw), ascii(raw)
            assert span.raw_slice == raw[span.start : span.end]
            assert span.sent == cleaned.text[span.clean_start : span.clean_end]
            end = span.end
        for word in re.finditer("[Th]", cleaned.text):
            assert word[0] in raw[slice(*cleaned.clean_span_to_raw_span(*word.span()))]
