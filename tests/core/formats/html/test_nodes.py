import random

import pytest

import bytecite
from bytecite.columns.texts import Texts
from bytecite.formats.html.nodes import html_nodes
from bytecite.formats.html.text import visible_text
from bytecite.formats.nodes import MAX_DEPTH, MAX_NODES
from tests.core.formats.html import soup


def nodes_of(page, **options):
    document = bytecite.ingest(page.encode(), format="html", **options)
    return [(node.kind, node.parent, document.normalized_slice(node.normalized)) for node in document.nodes]


def parsed(*pages):
    sources = Texts.of([page.encode() for page in pages])
    return html_nodes(sources, None, visible_text(sources))


def test_each_kind_of_node_has_its_text_and_its_parent():
    page = """<h2> Title </h2><p>See <a href=x><code>this</code></a>.<ul><li>one<li><p>two</ul>
        <blockquote><pre><code>a\r\n b\r\n</code></pre></blockquote><table><td>c<td>d</table>"""
    assert nodes_of(page) == [
        ("heading", None, "Title"),
        ("paragraph", None, "See this."),
        ("link", 1, "this"),
        ("code", 2, "this"),
        ("list", None, "one\n\ntwo"),
        ("list_item", 4, "one"),
        ("list_item", 4, "two"),
        ("paragraph", 6, "two"),
        ("quote", None, "a\n b"),
        ("code", 8, "a\n b"),
        ("table", None, "c\td"),
    ]


@pytest.mark.parametrize(
    ("page", "nodes"),
    [
        ("<p></p><a name=x>a</a><template><h1>b</h1></template><a href=y><img></a>", []),
        ("<h1>a</h2>b", [("heading", None, "a")]),
        ("<a HREF=x>a<a href=y>b", [("link", None, "a"), ("link", None, "b")]),
        ("<div><a href=x>a</div>b", [("link", None, "a")]),
        ("<a href=x><h2>a</a> b</h2>", [("heading", None, "a b"), ("link", 0, "a")]),
        ("<a href=x>x</a>&#x301;y", [("link", None, "x\u0301")]),
        ("<a href=x>e</a>&#x301;y", [("link", None, "é")]),
    ],
)
def test_empty_unclosed_and_misnested_elements(page, nodes):
    assert nodes_of(page) == nodes


def test_nodes_follow_the_text_through_cleaning():
    assert nodes_of("<p>a\u200b\xad  b<h1>c</h1>", clean=True)[1] == ("heading", None, "c")


@pytest.mark.parametrize(
    ("encoding", "start"), [("shift_jis", ""), ("utf-16le", "\ufeff"), ("utf-8", "\ufeff")]
)
def test_a_heading_has_its_level_and_covers_its_source_bytes(encoding, start):
    source = f"{start}<p>在庫\r\n<h3 id=a>倉庫 &amp; 港</h3>".encode(encoding)
    heading = bytecite.ingest(source, format="html", encoding=encoding).nodes[1]
    assert heading.level == 3
    assert source[slice(*heading.original_cover)].decode(encoding) == "倉庫 &amp; 港"


def test_past_a_limit_a_page_has_a_warning_and_no_nodes():
    deepest, too_deep, too_many = parsed(
        "<blockquote>" * MAX_DEPTH + "a", "<blockquote>" * (MAX_DEPTH + 1) + "a", "<p>a" * (MAX_NODES + 1)
    )
    assert (deepest.nodes.shape[1], deepest.warnings) == (MAX_DEPTH, ())
    assert (too_deep.nodes.size, too_deep.warnings[0].split(":")[0]) == (0, "TooDeep")
    assert (too_many.nodes.size, too_many.warnings[0].split(":")[0]) == (0, "TooManyNodes")


def test_nodes_of_broken_pages_nest_and_are_alike_alone_and_in_a_batch():
    rng = random.Random(1)
    pages = [soup.page(rng, soup.EVERYTHING + ["<a href=x>"] * 9) for _ in range(800)]
    for page, together in zip(pages, parsed(*pages), strict=True):
        assert together.nodes.tolist() == parsed(page)[0].nodes.tolist()
        _, parents, _, starts, ends, _ = together.nodes.tolist()
        assert starts == sorted(starts)
        for node, parent in enumerate(parents):
            assert starts[node] < ends[node]
            assert parent < 0 or (parent < node and ends[node] <= ends[parent])
