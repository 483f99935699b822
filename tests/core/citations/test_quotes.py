import random
import textwrap

import pyarrow as pa
import pyarrow.compute as pc
import pytest
import regex
import unicodedata2

import bytecite
from bytecite.citations.prefilter import prefilter
from tests import hostile
from tests.needs import cases


def found(text, *quote, **options):
    return [(one.text, one.how) for one in bytecite.ingest(text.encode()).find_quote(*quote, **options)]


@pytest.mark.parametrize("case", cases("find_quote"))
def test_shared_cases(case):
    args = case["args"]
    document = bytecite.ingest(bytes.fromhex(case["source_hex"]), format=args.get("format", "text"))
    matches = document.find_quote(args["exact"], args.get("prefix", ""))
    assert [list(one.original_cover) for one in matches] == case["expect"]["covers"]


def test_exact_and_retyped_matches_come_together_in_order():
    text = "lock the\r\n  door, lock the door, lock\u00a0the\tdoor"
    expected = [
        ("lock the\n  door", "retyped"),
        ("lock the door", "exact"),
        ("lock\u00a0the\tdoor", "retyped"),
    ]
    assert found(text, "lock the door") == expected
    assert found(text, "lock the door", match="exact") == expected[1:2]


def test_overlapping_matches_are_all_returned():
    matches = bytecite.ingest(b"ha ha\nha ha").find_quote("ha ha")
    assert [tuple(one.normalized) for one in matches] == [(0, 5), (3, 8), (6, 11)]


def test_a_quote_in_nfd_is_retyped():
    assert found("un café 한글", unicodedata2.normalize("NFD", "café 한글")) == [("café 한글", "retyped")]


@pytest.mark.parametrize("match", ["exact", "retyped", "loose"])
@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ("cafe\u0301", "cafe"),
        ("한", "하"),
        ("the rapist", "therapist"),
        ("therapist", "the rapist"),
        ("there", "the "),
        ("a\x1cb", "a b"),
        ("Maß", "Mas"),
        ("ßa", "sa"),
        ("x²", "x2"),
        ("a.c", "a.*"),
        ("anything", ""),
        ("anything", "\ud83d"),
        ("short", "short and more"),
    ],
)
def test_what_is_only_alike_is_not_matched(text, quote, match):
    assert found(text, quote, match=match) == []


def test_a_blank_quote_matches_only_literally():
    assert found("a b", " ") == []
    assert found("a b", " ", match="exact") == [(" ", "exact")]


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ("“It’s 9–5”", '"it\'s 9-5"'),
        ('"a-b"', "„A—B“"),
        ("Straße", "STRASSE"),
        ("ΟΔΟΣ", "οδος"),
        ("ﬁn", "Fin"),
    ],
)
def test_only_loose_matching_folds_marks_and_case(text, quote):
    assert found(f"İß {text} ß", quote) == []
    assert found(f"İß {text} ß", quote, match="loose") == [(text, "loose")]


def test_loose_matching_still_tells_the_stricter_kinds_apart():
    assert [how for _, how in found("a b, a\nb, A b", "a b", match="loose")] == ["exact", "retyped", "loose"]


def test_a_script_without_spaces_may_be_wrapped_anywhere():
    assert found("朝の連絡\n  船はNHK\nで", "連絡船はNHKで") == [("連絡\n  船はNHK\nで", "retyped")]
    assert found("朝の連絡船は", "連\n絡船\n") == [("連絡船", "retyped")]


def test_white_space_around_a_quote_is_covered_only_where_it_is_exact():
    assert found("door. A door\n", " door\n") == [("door", "retyped"), (" door\n", "exact")]


@pytest.mark.parametrize(
    ("prefix", "suffix", "starts"),
    [
        ("", "", [11, 28]),
        ("South shed ", "", [28]),
        ("North\nshed", "", [11]),
        ("", "South   shed", [11]),
        ("shed", ".", [28]),
        ("North shed", ".", []),
        ("East shed", "", []),
    ],
)
def test_context_narrows_the_matches(prefix, suffix, starts):
    matches = bytecite.ingest(b"North shed\nlock\n\nSouth shed\nlock.").find_quote("lock", prefix, suffix)
    assert [one.normalized.start for one in matches] == starts


def test_wrong_arguments_are_named():
    with pytest.raises(ValueError, match="exact, retyped, loose"):
        found("a", "a", match="fuzzy")
    with pytest.raises(TypeError, match="str"):
        found("a", b"a")


def test_every_passage_of_a_wrapped_text_is_found_when_unwrapped():
    rng = random.Random(1)
    words = [f"{rng.choice(['café', 'слово', 'x', '😀'])}{number}" for number in range(400)]
    source = "\r\n".join(textwrap.wrap(" ".join(words), 40, subsequent_indent="   ")).encode()
    document = bytecite.ingest(source)
    for first in range(390):
        [match] = document.find_quote(" ".join(words[first : first + 10]))
        assert source[slice(*match.original_cover)].decode().split() == words[first : first + 10]


def slices(seed):
    rng = random.Random(seed)
    extras = ["ß", "İ", "ﬃ", "Σ", "’", "—", "－", "ss"]
    texts = [hostile.text(rng) + "".join(rng.choices([*extras, " ", "\n"], k=8)) for _ in range(300)]
    for document in bytecite.ingest_many([text.encode() for text in texts]):
        for _ in range(5):
            start, end = sorted(rng.sample(range(document.scalars + 1), 2))
            if regex.search(r"\P{White_Space}", document.text[start:end]):
                yield document, start, end


def test_each_kind_of_match_includes_the_stricter_ones():
    for document, start, end in slices(2):
        text = document.text
        quote = text[start:end], text[max(start - 3, 0) : start], text[end : end + end % 5]
        exact, retyped, loose = (document.find_quote(*quote, kind) for kind in ("exact", "retyped", "loose"))
        assert document.convert(start, end, "scalar", "byte") in [tuple(one.normalized) for one in exact]
        assert set(exact) <= set(retyped) <= set(loose)
        assert all(one.original_cover == document.original_cover_for(one.normalized) for one in loose)


@pytest.mark.parametrize("match", ["retyped", "loose"])
def test_a_retyped_slice_is_found_and_passes_the_prefilter(match):
    for document, start, end in slices(3):
        original = regex.sub(r"^\p{White_Space}+|\p{White_Space}+\Z", "", document.text[start:end])
        quote = unicodedata2.normalize("NFD", regex.sub(r"\p{White_Space}+", "\r\n ", original))
        if match == "loose":
            quote = quote.replace("ß", "SS").replace("ﬃ", "ffi").replace("—", "-").replace("’", "'")
        assert original in [one.text for one in document.find_quote(quote, match=match)]
        assert pc.match_substring_regex(pa.scalar(document.text), prefilter(quote, match)).as_py()
