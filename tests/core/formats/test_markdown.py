import os
import random
import re

import pytest

import bytecite
from bytecite.formats import nesting
from bytecite.formats.nodes import MAX_DEPTH
from tests.needs import cases

PAGE = """\
---
title: Café
---
# Café

Setext [a link](to) and <https://example.org>
------

- one
\t1. two

> - quoted
>
> after

| a | b |
|---|---|
| 1 | 2 |

```python
# not a heading
```

    indented
"""
PIECES = [
    *"\n\n\n \t>*`[]()|#=-é\\<!~:",
    "\n\n",
    "- ",
    "1. ",
    "> ",
    "# ",
    "```",
    "    ",
    "---\n",
    "word ",
    "[a](b)",
]
PIECES += [
    "[a]: b\n",
    "[a]",
    "[^1]",
    "[^1]: ",
    "|a|b|\n|-|-|\n",
    "[ ] ",
    "<div>",
    "e\u0301",
    "\r\n",
    "\x0c",
    "한",
]
STARTS = {"list": r"[-+*]|\d+[.)]", "list_item": r"[-+*]|\d+[.)]", "quote": ">", "link": r"[\[<]"}


def ingest(text):
    return bytecite.ingest(text.encode(), format="markdown")


def outline(doc):
    return [(node.kind, node.parent, node.level, doc.normalized_slice(node.normalized)) for node in doc.nodes]


def test_each_kind_of_node_includes_its_markers():
    assert outline(ingest(PAGE)) == [
        ("front_matter", None, None, "---\ntitle: Café\n---"),
        ("heading", None, 1, "# Café"),
        ("heading", None, 2, "Setext [a link](to) and <https://example.org>\n------"),
        ("link", 2, None, "[a link](to)"),
        ("link", 2, None, "<https://example.org>"),
        ("list", None, None, "- one\n\t1. two"),
        ("list_item", 5, None, "- one\n\t1. two"),
        ("list", 6, None, "1. two"),
        ("list_item", 7, None, "1. two"),
        ("quote", None, None, "> - quoted\n>\n> after"),
        ("list", 9, None, "- quoted"),
        ("list_item", 10, None, "- quoted"),
        ("paragraph", 9, None, "after"),
        ("table", None, None, "| a | b |\n|---|---|\n| 1 | 2 |"),
        ("code", None, None, "```python\n# not a heading\n```"),
        ("code", None, None, "    indented"),
    ]


def test_covers_slice_back_to_a_source_with_bom_crlf_and_decomposed_letters():
    def saved(text):
        return text.replace("\n", "\r\n").replace("é", "e\u0301")

    doc, clean = ingest("\ufeff" + saved(PAGE)), ingest(PAGE)
    assert doc.text == PAGE and outline(doc) == outline(clean)
    for node, (*_, text) in zip(doc.nodes, outline(clean), strict=True):
        assert doc.source[slice(*node.original_cover)].decode() == saved(text)
        assert "pyromark" in node.parser_release


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("+++\na = 1\n+++\n# H", ["front_matter", "heading"]),
        ("---\n---\ntext", ["front_matter", "paragraph"]),
        ("---\na: 1\n...\n", ["front_matter"]),
        ("---\n\ntext\n\n---\n", ["paragraph"]),
        ("---\nnever closed", ["paragraph"]),
        ("text\n\n---\nHeading\n---\n", ["paragraph", "heading"]),
    ],
)
def test_front_matter_is_only_at_the_start(text, kinds):
    assert [node.kind for node in ingest(text).nodes] == kinds


def test_any_text_gives_nested_nodes_in_order_that_start_at_their_markers():
    rng = random.Random(9)
    for _ in range(int(os.environ.get("BYTECITE_ROUNDS", 2000))):
        doc = ingest("".join(rng.choices(rng.sample(PIECES, 12), k=rng.randrange(1, 30))))
        done = {}
        for node in doc.nodes:
            text, (start, end) = doc.normalized_slice(node.normalized), node.normalized
            assert re.match(STARTS.get(node.kind, ""), text), doc.text
            assert start >= done.get(node.parent, 0), doc.text
            done[node.parent] = end
            if node.parent is not None:
                outer = doc.nodes[node.parent].normalized
                assert node.parent < node.order and outer.start <= start and end <= outer.end


@pytest.mark.timeout(120)
def test_nesting_past_the_limit_keeps_the_text_and_warns():
    assert len(ingest(">" * MAX_DEPTH).nodes) == MAX_DEPTH
    for text in (">" * (MAX_DEPTH + 1), "- " * 100_000 + "x", ">" * 900_000 + "lazy\n" * 900_000):
        doc = ingest(text)
        assert (doc.text, len(doc.blocks), list(doc.nodes)) == (text, 1, [])
        assert doc.warnings[0].startswith("TooDeep")


def test_a_long_rule_or_indentation_is_not_nesting():
    doc = ingest("Title\n" + "-" * 5000 + "\n" + " " * 5000 + "code")
    assert [node.kind for node in doc.nodes] == ["heading", "code"]


def test_too_many_nodes_warn(monkeypatch):
    monkeypatch.setattr(nesting, "MAX_NODES", 3)
    assert not ingest("# a\n" * 3).warnings
    assert ingest("# a\n" * 4).warnings[0].startswith("TooManyNodes")


@pytest.mark.parametrize("case", cases("headings"))
def test_shared_cases(case):
    source = bytes.fromhex(case["source_hex"])
    headings = [node for node in bytecite.ingest(source, **case["args"]).nodes if node.kind == "heading"]
    titles = [source[slice(*node.original_cover)].decode().strip("#=- \r\n") for node in headings]
    assert titles == case["expect"]["titles"]
