import html
import random
import re
import unicodedata
from html.entities import html5
from pathlib import Path

import pytest

import bytecite
from bytecite import IngestError, NormalizedSpan
from bytecite.columns.texts import Texts
from bytecite.formats.html.text import visible_text
from tests.core.formats.html import soup
from tests.core.formats.html.browser import laid_out, parser_text, without_spaces
from tests.core.formats.html.laws import check_map
from tests.needs import missing

SITES = {"python3.11-doc": "python3.11/html", "postgresql-doc-15": "postgresql-doc-15", "git-doc": "git-doc"}


def texts_of(pages):
    texts = visible_text(Texts.of([page.encode() for page in pages])).texts
    return [texts.document(row).decode().replace("\r\n", "\n") for row in range(len(pages))]


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("<title> A  title </title><h1>Head</h1>text", "A title\n\nHead\n\ntext"),
        ("<p>one\r\n  two <b> three</b></p><p>four<br>five<br><br>six", "one two three\n\nfour\nfive\n\nsix"),
        ("<ul><li>a<ul><li>b</ul><li>c</ul>d", "a\nb\nc\n\nd"),
        ("<table><tr><th>a<th>b<tr><td> c </td> <td>d</table>", "a\tb\nc\td"),
        ("<pre>\r\n a\r\n\r\n  b\n</pre>c  d", " a\n\n  b\n\nc d"),
        ("<pre>a\r<b>\nb", "a\n\nb"),
        ("<div><pre>a  b</div>c  d", "a  b\n\nc d"),
        ("a<script>'</p>'</script><style>p{}</style><template><p>t</template><!-- c -->b", "ab"),
        ("a<script><!--<script></script>x</script>b", "ab"),
        ("<noscript>shown</noscript><iframe><p>not</p></iframe>", "shown"),
        ("a</div>b<td>c</p>d", "abc\n\nd"),
        ('<a title="a>b" href=c>d</a> < e <3', "d < e <3"),
        ("&notit; &amp &#x80; &#0; &nbsp;&bogus;", "¬it; & € \ufffd \xa0&bogus;"),
        ("<svg><style/><title/><text>a</text><text><![CDATA[<b>]]></text></svg>", "a <b>"),
        ("<svg><style>a<p>b", "b"),
        ("<svg><foreignObject><script><p>a</script>b", "b"),
        ("<math><mi>x</mi><mo>=</mo><mn>1</mn></math><![CDATA[y]]>", "x=1"),
        ("<select><option>a<option>b</select>", "a\nb"),
        ("a<plaintext></plaintext>&amp;", "a\n\n</plaintext>&amp;"),
        ("a<b c='d", "a"),
        ("<p>\ufeffa", "\ufeffa"),
    ],
)
def test_text_is_what_a_browser_shows(page, text):
    assert bytecite.ingest(page.encode(), format="html").text == text


def test_text_misplaced_in_a_table_stays_in_source_order():
    assert texts_of(["<table><tr><td>a</tr>b</table>"]) == ["a\nb"]


def test_a_page_without_visible_text_is_empty():
    with pytest.raises(IngestError, match="EmptyText"):
        bytecite.ingest(b"<script>a</script> <p> ", format="html")


def test_every_named_reference_is_decoded():
    pages = [f"<pre>[&{name}]" for name in html5]
    assert texts_of(pages) == [f"[{value}]" for value in html5.values()]


@pytest.mark.parametrize(
    "pieces",
    [
        soup.SYNTAX + soup.REFERENCES + soup.RAW + soup.INLINE,
        soup.BLOCKS + soup.INLINE + soup.TEMPLATES + soup.RAW + soup.REFERENCES,
    ],
    ids=["syntax", "blocks"],
)
def test_broken_markup_gives_the_text_and_breaks_of_a_whatwg_parser(pieces):
    rng = random.Random(1)
    pages = ["<!DOCTYPE html><body>" + soup.page(rng, pieces) for _ in range(4000)]
    for page, text in zip(pages, texts_of(pages), strict=True):
        assert text == laid_out(page), page


def test_broken_tables_give_the_cells_of_a_whatwg_parser():
    rng = random.Random(2)
    then_a_cell = [f"{tag}<td>" for tag in soup.TABLES]  # text between cells would be moved
    pages = ["<!DOCTYPE html><table><td>" + soup.page(rng, then_a_cell + soup.BLOCKS) for _ in range(2000)]
    for page, text in zip(pages, texts_of(pages), strict=True):
        assert text == laid_out(page), page


@pytest.mark.parametrize("package", SITES)
def test_real_pages_give_the_text_of_a_whatwg_parser(package):
    pages = [path.read_bytes() for path in Path("/usr/share/doc", SITES[package]).rglob("*.html")]
    if not pages:
        missing(f"apt-get install {package}")
    documents = bytecite.ingest_many(pages, format="html")
    same = [without_spaces(documents[row].text) == parser_text(page) for row, page in enumerate(pages)]
    assert sum(same) >= 0.99 * len(pages)


def test_maps_keep_their_laws_and_a_page_reads_alike_alone_and_in_a_batch():
    rng = random.Random(3)
    pages = [soup.page(rng, soup.EVERYTHING).encode() for _ in range(1500)]
    texts, maps = visible_text(Texts.of(pages))
    for row, page in enumerate(pages):
        check_map(page, texts.document(row), maps.document(row))
        alone = visible_text(Texts.of([page]))
        assert alone.maps.document(0).tolist() == maps.document(row).tolist()


def test_a_reference_maps_as_a_whole():
    page = b"<p>x&nGt;y</p>"
    document = bytecite.ingest(page, format="html")
    assert page[slice(*document.original_cover_for(NormalizedSpan(1, 4)))] == b"&nGt;"


@pytest.mark.parametrize(
    ("encoding", "codec", "words"),
    [
        ("windows-1258", "cp1258", ["Vi\xea\u0323t", "a\u0301", "e<i>\u0300", "o&#x301;", "đ"]),
        ("shift_jis", "cp932", ["倉庫", "ｱｲ", "か&#x3099;", "表", "ソ"]),
        ("utf-16be", "utf-16be", ["e\u0301", "😀", "\u1100<b>\u1161", "я"]),
    ],
)
def test_covers_decode_back_to_their_text_and_never_cut_a_tag(encoding, codec, words):
    rng = random.Random(4)
    markup = [
        '<a href="x">',
        "</a>",
        "<p class=y>",
        "<br/>",
        "<!-- z -->",
        "<pre>",
        "</pre>",
        "\r\n",
        " ",
        "&lt;",
    ]
    for _ in range(60):
        source = "".join([words[0], *rng.choices(words + markup, k=30)]).encode(codec)
        document = bytecite.ingest(source, encoding=encoding, format="html")
        for _ in range(10):
            clusters = sorted(rng.sample(range(document.graphemes + 1), 2))
            span = NormalizedSpan(*document.convert(*clusters, "grapheme", "byte"))
            start, end = document.original_cover_for(span)
            outside_tags = re.sub("<[^<>]*>", "", source[start:end].decode(codec))
            assert not re.search("[<>]", outside_tags)
            cited = unicodedata.normalize("NFC", html.unescape(outside_tags))
            assert without_spaces(cited) == without_spaces(document.normalized_slice(span))


@pytest.mark.timeout(120)
@pytest.mark.parametrize(
    "markup",
    [
        '<a b="' + "c>" * 1_000_000 + '">',
        "<div>" * 400_000 + "</p></li></h1></table>" * 100_000,
        "<ul><div>" * 200_000 + "<li></li>" * 200_000,
        "<b><i>" * 400_000 + "<p></b>" * 200_000,
        "<svg>" * 400_000 + "</math>" * 200_000,
        "<table><td>" * 400_000,
        "<script><!--" + "<script>->" * 400_000 + "--></script>",
        "<!-- " + "->" * 2_000_000 + "-->",
        "<a " + "b='' " * 1_000_000 + ">",
    ],
    ids=lambda markup: markup[:12],
)
def test_hostile_markup_takes_linear_time(markup):
    document = bytecite.ingest(f"{markup}end".encode(), format="html")
    assert document.text == "end"
    assert len(document.nodes) <= 1
