import functools
import random
import unicodedata

import pytest
import turbohtml.detect
from webencodings.labels import LABELS

import bytecite
from bytecite import IngestError, NormalizedSpan
from bytecite.columns.texts import Texts
from bytecite.encodings.decoding import decode_as
from bytecite.maps.offset_map import OffsetMap
from bytecite.maps.residue import residues

WIDE = ["utf-16le", "utf-16be", "utf-32le", "utf-32be"]
LEGACY = sorted(set(LABELS.values()) - {"utf-8", "replacement", "iso-2022-jp", *WIDE})
MULTI_BYTE = ["shift_jis", "euc-jp", "euc-kr", "gbk", "gb18030", "big5"]


def decoded(data, name):
    return data.decode(name if name in WIDE else f"whatwg-{name}")


def rejection(data, **options):
    with pytest.raises(IngestError) as caught:
        bytecite.ingest(data, **options)
    assert caught.value.__context__ is None
    return caught.value


@functools.cache
def characters(name):
    """The bytes of the encoding's characters, grouped by their source and UTF-8 widths."""
    if name in WIDE:
        candidates = [letter.encode(name) for letter in "a \r\n\x1béя\u0301\u0323倉\ufffd\ufeff😀𝒳"]
    else:
        candidates = [bytes([byte]) for byte in range(1, 256)]
    if name in MULTI_BYTE:
        candidates += [bytes([lead, trail]) for lead in range(0x81, 0xFF) for trail in range(0x40, 0xFF)]
        candidates += [bytes([0x8F, 0xB0, trail]) for trail in range(0xA1, 0xFF)]
        candidates += [letter.encode("gb18030") for letter in "ß\u0301한😀"]
    groups = {}
    for candidate in candidates:
        text = decoded(candidate, name)
        is_one = name in WIDE or len(candidate) == 1 or decoded(candidate[:1], name) == "\ufffd"
        if is_one and (name in WIDE or "\ufffd" not in text) and (len(text) == 1 or name == "big5"):
            groups.setdefault((len(candidate), len(text.encode())), []).append(candidate)
    return list(groups.values())


def random_characters(rng, name):
    groups = [rng.choice(characters(name)) for _ in range(rng.randrange(1, 12))]
    return [piece for group in groups for piece in rng.choices(group, k=rng.choice([1, 1, 2, 5, 70]))]


def accepted_samples(name, count):
    """Random sources, less those that happen to be UTF-8 or to start with a BOM, decoded as one batch."""
    rng = random.Random(name)
    samples = [random_characters(rng, name) for _ in range(count)]
    mapped, _, errors = decode_as(Texts.of([b"".join(pieces) for pieces in samples]), name, False)
    assert {error.code for error in errors.values()} <= {"EncodingConflict", "UnsupportedBom"}
    assert len(errors) < count / 4
    for row, pieces in enumerate(samples):
        if row not in errors and decoded(pieces[0], name) != "\ufeff":
            yield pieces, mapped.texts.document(row), OffsetMap(mapped.maps.document(row))


@pytest.mark.parametrize("name", WIDE + LEGACY)
def test_each_character_maps_to_exactly_its_own_bytes(name):
    for pieces, text, offsets in accepted_samples(name, 60 if name in WIDE + MULTI_BYTE else 16):
        start = source_start = 0
        for piece in pieces:
            character = decoded(piece, name).encode()
            assert text[start : start + len(character)] == character
            assert offsets.cover(start, start + len(character)) == (source_start, source_start + len(piece))
            start, source_start = start + len(character), source_start + len(piece)
        assert start == len(text)


@pytest.mark.parametrize("name", WIDE + LEGACY)
def test_covers_decode_back_to_their_text_and_the_source_is_rebuilt(name):
    rng = random.Random(1)
    for pieces, _, _ in accepted_samples(name, 16):
        source = b"".join(pieces)
        batch = bytecite.ingest_many([source], encoding=name)
        document, maps = batch[0], batch.normalized.mapped.maps
        for _ in range(5):
            clusters = sorted(rng.sample(range(document.graphemes + 1), 2))
            span = NormalizedSpan(*document.convert(*clusters, "grapheme", "byte"))
            start, end = document.original_cover_for(span)
            cited = decoded(source[start:end], name).replace("\r\n", "\n").replace("\r", "\n")
            assert unicodedata.normalize("NFC", cited) == document.normalized_slice(span)
        residue = residues(Texts.of([source]), maps).document(0)
        assert OffsetMap(maps.document(0)).rebuild(document.normalized, residue) == source


def test_iso_2022_jp_characters_map_to_their_bytes_between_the_escapes():
    source = b"ab\x1b$BAR8K\x1b(I12\x1b(Jx\\y\x1b$@AR\x1b$B8K\x1b(B\r\nz\x1b(Bw"
    document = bytecite.ingest(source, encoding="iso-2022-jp")
    assert document.text == "ab倉庫ｱｲx¥y倉庫\nzw"
    spans = [document.convert(index, index + 1, "scalar", "byte") for index in range(len(document.text))]
    covers = [source[slice(*document.original_cover_for(NormalizedSpan(*span)))] for span in spans]
    assert b" ".join(covers) == b"a b AR 8K 1 2 x \\ y AR 8K \r\n z w"


@pytest.mark.parametrize(
    ("label", "source", "text"),
    [
        ("latin1", b"\x80\x81\xe9", "€\x81é"),
        ("ascii", b"\x93a\x94", "“a”"),
        ("koi8-u", b"\xae", "ў"),
        ("sjis", b"\x87\x40", "①"),
        ("gb2312", b"\x80", "€"),
        ("gb18030", b"a\x84\x31\xa4\x37", "a\ufffd"),
        ("big5", b"\x88\x62a", "Ê\u0304a"),
        ("utf-16", "é\n".encode("utf-16le"), "é\n"),
        ("utf-16", "\ufeffé".encode("utf-16be"), "é"),
        ("utf-32", "\ufeffé".encode("utf-32be"), "é"),
        ("utf-16le", "Привет".encode("utf-16le"), "Привет"),
        ("utf-16le", "\ufeff\ufeffa".encode("utf-16le"), "\ufeffa"),
    ],
)
def test_labels_mean_what_the_whatwg_standard_says(label, source, text):
    assert bytecite.ingest(source, encoding=label).text == text


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("windows-1253", b"a\xe1", b"\xaa"),
        ("shift_jis", b"\x91\x71a", b"\x91"),
        ("shift_jis", b"\x91\x71", b"\x91 more"),
        ("shift_jis", b"", b"\xa0"),
        ("euc-jp", b"\x8f\xb0\xa1", b"\x8f\xa1"),
        ("euc-kr", b"\xb0\xa1", b"\xff"),
        ("big5", b"\x88\x62", b"\x81\x40"),
        ("gb18030", b"\x84\x31\xa4\x37" * 2, b"\x84\x31\xa5\x30"),
        ("iso-2022-jp", b"a\x1b$BAR", b"\n"),
        ("iso-2022-jp", b"a\x1b$BAR\x1b(B", b"\x1b$BAR"),
        ("iso-2022-jp", b"a", b"\x1b$Z"),
        ("utf-16le", b"\xff\xfea\0", b"\0\xd8a\0"),
        ("utf-16be", b"\0a", b"\0"),
        ("utf-32le", b"\xff\xfe\0\0", b"\0\0\x11\0"),
    ],
)
def test_invalid_bytes_are_rejected_at_their_offset(name, good, bad):
    error = rejection(good + bad, encoding=name)
    assert (error.code, error.offset) == ("InvalidEncoding", len(good))


@pytest.mark.parametrize("name", [*MULTI_BYTE, "iso-2022-jp", "utf-16be", "utf-32le"])
def test_random_bytes_are_valid_up_to_the_offset_of_their_error(name):
    rng = random.Random(2)
    pieces = [bytes([byte]) for byte in b"\0\x011AR\x80\x81\x8e\x8f\xa4\xb0\xd8\xdc\xe0"]
    pieces += [b"\x1b$B", b"\x1b(B", b"\x1b(I", b"a\0\0\0"]
    sources = [b"".join(rng.choices(pieces, k=rng.randrange(12))) for _ in range(500)]
    errors = decode_as(Texts.of(sources), name, False)[2]
    offsets = {row: error.offset for row, error in errors.items() if error.code == "InvalidEncoding"}
    assert len(offsets) > 100
    for row, offset in offsets.items():
        assert offset < len(sources[row])
        assert "\ufffd" not in decoded(sources[row][:offset], name)


@pytest.mark.parametrize("label", ["windows-1252", "shift_jis", "utf-16le"])
@pytest.mark.parametrize("source", ["süße".encode(), b"\xef\xbb\xbfabc", b"\xef\xbb\xbf\xe9"])
def test_utf8_is_never_read_as_another_encoding(label, source):
    assert rejection(source, encoding=label).code == "EncodingConflict"


@pytest.mark.parametrize("label", ["windows-1252", "utf-16be", "utf-32"])
def test_a_bom_of_another_encoding_is_rejected_with_the_way_through(label):
    error = rejection("\ufeffab".encode("utf-16le"), encoding=label)
    assert error.code == "UnsupportedBom"
    assert "--encoding declared" in error.message


def test_nul_and_empty_text_are_judged_after_decoding():
    error = rejection("\ufeffa\0".encode("utf-16le"), encoding="utf-16")
    assert (error.code, error.offset) == ("DisallowedNul", 4)
    assert rejection(b"\xff\xfe", encoding="declared").code == "EmptyText"
    assert rejection(b"", encoding="koi8-r").code == "EmptyText"


def test_one_batch_may_declare_many_encodings_and_lose_only_its_rejects():
    pages = [
        "<meta charset=sjis>倉庫".encode("cp932"),
        b"<meta charset=sjis>\x91",
        "\ufeff倉庫".encode("utf-16be"),
        "<meta charset=koi8-r>倉庫".encode(),
        "\ufeff倉庫".encode(),
        b"caf\xe9",
        b"<meta charset=iso-2022-kr>a",
        "<meta charset=euc-jp>倉庫".encode("euc-jp"),
    ]
    batch = bytecite.ingest_many(pages, encoding="declared", format="html")
    assert [getattr(item, "code", None) or (item.text, item.recipe.encoding) for item in batch] == [
        ("倉庫", "shift_jis"),
        "InvalidEncoding",
        ("倉庫", "utf-16be"),
        "EncodingConflict",
        ("倉庫", "utf-8"),
        "InvalidUtf8",
        "UnknownEncoding",
        ("倉庫", "euc-jp"),
    ]


def test_the_recipe_records_the_resolved_name_and_the_decoder():
    page = "<meta charset=sjis>倉庫".encode("cp932")
    documents = [bytecite.ingest(page, encoding=label, format="html") for label in ("declared", " MS932 ")]
    assert documents[0].recipe_id == documents[1].recipe_id
    assert f"turbohtml/{turbohtml.__version__}" in documents[0].recipe.steps[0]


def test_a_run_of_one_script_is_one_segment():
    mapped, _, _ = decode_as(Texts.of([("я" * 500 + "a" * 500).encode("utf-16le")]), "utf-16le", False)
    assert len(OffsetMap(mapped.maps.document(0))) == 2
