import random

import pytest

from bytecite.columns.texts import Texts
from bytecite.formats.html.text import strip_markup
from tests.core.formats.html import soup
from tests.core.formats.html.laws import check_map


def stripped(text):
    return strip_markup(Texts.of([text.encode()])).texts.document(0).decode()


@pytest.mark.parametrize(
    "text",
    [
        "a < b > c, x<y, 1 <3 and if x<b and y>z",
        "Write to <user@example.com> or see <https://example.com/a>",
        "List<String>, List<Object>, Box<A> and vector<int>",
        "template<typename T = int> at <http://localhost?a=b> or <https://example.com/>, in </usr/bin>",
        "cp <source dir> <input file> <default>",
        "Put it in a <script> tag, after <!-- or <?php ?>",
        "?a=1&copy=2 from AT&T; R&D &#",
        " two  spaces\r\n\r\n\tand a NUL \0 <a",
    ],
)
def test_what_is_not_surely_markup_stays(text):
    assert stripped(text) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<p>Hello world! This is a test sentence.</p>", "Hello world! This is a test sentence."),
        ("<P>One.</P><P>Two<BR>three.", "One.\n\nTwo\nthree."),
        ("<li>one</li>\n<li>two</li>", "one\n\ntwo"),
        ("one<br>\ntwo<br/>\n<br />\nthree", "one\ntwo\n\nthree"),
        ("a  <a href='x>y' download>b</a>\n c", "a  b\n c"),
        ('a<svg><g><path fill-rule="nonzero" d="M15"/><clipPath/></g></svg>b', "ab"),
        ("<my-menu>a</my-menu><o:p>b</o:p> <file-name>", "ab <file-name>"),
        ("x<B>y</B> <input disabled>&lt;b&gt; &#233;", "xy <b> é"),
        ("<!DOCTYPE html><?xml version='1.0'?>a<!-- <b> --><style>p{}</style>b", "ab"),
    ],
)
def test_real_markup_goes_and_blocks_separate(text, expected):
    assert stripped(text) == expected


def test_maps_keep_their_laws_and_a_text_reads_alike_alone_and_in_a_batch():
    rng = random.Random(1)
    sources = [soup.page(rng, [*soup.EVERYTHING, "\0"]) for _ in range(1500)]
    texts, maps = strip_markup(Texts.of([source.encode() for source in sources]))
    for row, source in enumerate(sources):
        check_map(source.encode(), texts.document(row), maps.document(row))
        assert texts.document(row).decode() == stripped(source)


@pytest.mark.timeout(120)
@pytest.mark.parametrize("piece", ["<a", "<a/b=", '<a b="', "<!--", "<script>", "x<B>", "<?", "</a-"])
def test_markup_that_never_closes_takes_linear_time(piece):
    assert stripped(piece * 300_000) == piece * 300_000
