import copy
import hashlib
import pickle

import pytest

import bytecite
from bytecite import IngestError, NormalizedSpan, SourceSpan
from bytecite.chunks.chunker import Chunker, load_tokenizer
from bytecite.chunks.encoders import HuggingFace
from bytecite.language.observations import LanguageLabel, LanguageObservation
from tests.core.chunks.models import NAMES, tokenizer

ENGLISH = "The harbour froze in January, and nobody sailed for the rest of that long winter."
GERMAN = "Der Hafen fror im Januar zu, und für den Rest des langen Winters fuhr niemand hinaus."


def texts(text, *arguments, format="text", **settings):
    return [
        chunk.text for chunk in bytecite.ingest(text.encode(), format=format).chunks(*arguments, **settings)
    ]


def test_cuts_fall_at_blocks_then_sentences_then_words_then_clusters():
    text = "One two. Three four.\n\nFive six."
    assert texts(text, 30) == ["One two. Three four.", "Five six."]
    assert texts(text, 16) == ["One two.", "Three four.", "Five six."]
    assert texts("Three four.", 8) == ["Three", "four."]
    assert texts("ab👩‍👩‍👧", 6) == ["ab", "👩‍👩‍👧"]
    assert texts("👩‍👩‍👧", 3) == ["👩‍👩", "\u200d👧"]


def test_every_heading_starts_a_chunk_and_paths_follow_levels():
    text = "Intro\n# Farm #\nText\n### C#\n\nDeep\n\nThe\nbarn\n---\n> # Quoted\n```\n# code\n```\n# Town\n"
    chunks = bytecite.ingest(text.encode(), format="markdown").chunks(1000)
    assert [(chunk.text.split("\n")[0], chunk.heading_path) for chunk in chunks] == [
        ("Intro", ()),
        ("# Farm #", ("Farm",)),
        ("### C#", ("Farm", "C#")),
        ("The", ("Farm", "The barn")),
        ("# Town", ("Town",)),
    ]


def test_html_headings_give_paths():
    doc = bytecite.ingest(b"<h1>Farm &amp; field</h1><p>Hay.</p><h2># 1</h2><p>Cows.</p>", format="html")
    assert [chunk.heading_path for chunk in doc.chunks(100)] == [("Farm & field",), ("Farm & field", "# 1")]


def test_a_heading_stays_with_a_block_that_must_be_cut_anyway():
    assert (
        texts("# Tides\n\nIt rose. It fell. It rose again.", 20, format="markdown")[0]
        == "# Tides\n\nIt rose."
    )


@pytest.mark.parametrize(
    ("format", "kept"),
    [("markdown", "```\na = 1\n\nb = 2\n```"), ("code:python", "def f():\n  a\n\n  return")],
)
def test_code_with_blank_lines_stays_whole_when_it_fits(format, kept):
    assert texts(f"before\n\n{kept}\n", 25, format=format) == ["before", kept]


def test_repeated_text_has_its_own_offsets_and_ids():
    doc = bytecite.ingest(b"\xef\xbb\xbf" + b"cafe\xcc\x81\r\n\r\n" * 3)
    chunks = doc.chunks(5)
    assert [chunk.original_cover for chunk in chunks] == [
        SourceSpan(3, 9),
        SourceSpan(13, 19),
        SourceSpan(23, 29),
    ]
    keys = [f"{doc.source_sha256}:{doc.recipe_id}:{span}" for span in ("0:5", "7:12", "14:19")]
    assert [chunk.id for chunk in chunks] == [hashlib.sha256(key.encode()).hexdigest() for key in keys]


def test_overlap_counts_tokens_and_never_crosses_a_heading():
    text = "a bb ccc dddd e ff ggg\n# H\nh i"
    expected = ["a bb ccc dddd", "ccc dddd e ff", "e ff ggg", "# H\nh i"]
    assert texts(text, tokenizer("words"), 4, 2, format="markdown") == expected


def test_text_without_spaces_overlaps_too():
    text = "".join(map(chr, range(0x4E00, 0x4E00 + 26)))
    assert texts(text, 10, overlap=2) == [text[:10], text[8:18], text[16:]]


def test_language_is_detected_unless_the_document_has_observations():
    doc = bytecite.ingest(f"{ENGLISH}\n\n{GERMAN}".encode())
    assert [chunk.language for chunk in doc.chunks(100)] == ["en", "de"]
    doc.add_language_observation(
        LanguageObservation(NormalizedSpan(0, 10), LanguageLabel("sco"), 9000, "mine/1")
    )
    assert [chunk.language for chunk in doc.chunks(100)] == ["sco", "und"]


def test_white_space_alone_has_no_chunks():
    assert texts(" \n\u00a0\n", 5) == texts(" \n", 5, format="markdown") == []


@pytest.mark.parametrize("arguments", [(3,), (None, 3), ("characters", 3), (len, 3)])
def test_a_size_in_characters_has_several_spellings(arguments):
    assert texts("ééé ééé", *arguments) == ["ééé", "ééé"]


@pytest.mark.parametrize(
    ("arguments", "kind", "message"),
    [
        ((None,), ValueError, "max_tokens"),
        ((None, 0), ValueError, "max_tokens"),
        ((None, 2.5), ValueError, "max_tokens"),
        ((True,), ValueError, "max_tokens"),
        ((None, 5, 5), ValueError, "overlap must be a whole number from 0 to 4"),
        ((None, 5, -1), ValueError, "overlap"),
        ((500, 50), TypeError, "name the overlap"),
        (("gpt2", 5), TypeError, "load_tokenizer"),
    ],
)
def test_wrong_settings_say_what_to_do(arguments, kind, message):
    with pytest.raises(kind, match=message):
        texts("text", *arguments)


def test_a_size_must_leave_room_beside_special_tokens():
    with pytest.raises(ValueError, match="adds 2 special tokens"):
        texts("text", tokenizer("bert"), 2)


def test_a_character_over_the_limit_is_an_error_at_its_source_offset():
    with pytest.raises(IngestError) as raised:
        texts("a\r\n국", tokenizer("gpt2"), 2)
    assert (raised.value.code, raised.value.offset) == ("ChunkTooSmall", 3)


@pytest.mark.parametrize("name", ["bert", "gpt2", "words"])
def test_truncation_and_padding_change_nothing_and_stay_on(name):
    plain = copy.copy(tokenizer(name))
    plain.add_tokens(["harbour froze"])
    plain.add_special_tokens(["<winter>"])
    limited = copy.copy(plain)
    limited.enable_truncation(6)
    limited.enable_padding(length=50)
    before, doc = limited.to_str(), bytecite.ingest(f"{ENGLISH} <winter> {GERMAN}".encode())
    assert doc.chunks(limited, 12) == doc.chunks(plain, 12)
    assert doc.tokens(limited) == doc.tokens(plain)
    assert Chunker(limited, 12).definition == Chunker(plain, 12).definition
    assert limited.to_str() == before


@pytest.mark.parametrize("name", ["bert", "tiktoken", "characters"])
def test_a_chunker_survives_pickling(name):
    chunker = Chunker(tokenizer(name), 20, 5)
    again = pickle.loads(pickle.dumps(chunker))
    assert (again.definition, again.encoder.count(GERMAN)) == (
        chunker.definition,
        chunker.encoder.count(GERMAN),
    )


def test_each_tokenizer_has_its_own_identity():
    assert len({Chunker(tokenizer(name), 20).definition["tokenizer"] for name in NAMES}) == len(NAMES)


def test_a_tokenizer_loads_from_a_file_or_its_folder(tmp_path):
    (tmp_path / "tokenizer.json").write_text(tokenizer("words").to_str(), "utf-8-sig")
    for name in (tmp_path, tmp_path / "tokenizer.json"):
        assert load_tokenizer(str(name)).to_str() == tokenizer("words").to_str()


@pytest.mark.parametrize("name", ["absent.json", "broken.json", "tiktoken:absent"])
def test_a_tokenizer_that_cannot_be_loaded_is_named(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "broken.json").write_text("{")
    with pytest.raises(ValueError, match=f"The tokenizer {name} could not be loaded"):
        load_tokenizer(name)


@pytest.mark.parametrize(
    "piece",
    [f"{ENGLISH}\n\n", f"{ENGLISH} ", "word ", "港", "x", "=" * 300 + " a b c ", "a" + " " * 3000, "\u200b "],
)
def test_the_tokenizer_reads_a_few_times_the_text_however_it_is_laid_out(piece, monkeypatch):
    read, count = [], HuggingFace.count
    monkeypatch.setattr(HuggingFace, "count", lambda self, text: read.append(len(text)) or count(self, text))
    text = piece * (150_000 // len(piece.encode()))
    texts(text, tokenizer("bert"), 128)
    assert len(text) / 2 < sum(read) < 6 * len(text)
