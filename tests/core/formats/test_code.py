import ast
import os
import random
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import bytecite
from bytecite.formats import code, parsers
from bytecite.recipe import FORMATS

CODE_FORMATS = [name for name in FORMATS if name.startswith("code:")]
SCRIPT = (
    "@tag class A { @log() async m() {} }\nconst f = () => `t`; // c\n"
    "export function* g() { function h() {} }",
    [
        ("class", None, "class A { @log() async m() {} }"),
        ("function", 0, "async m() {}"),
        ("string", None, "`t`"),
        ("comment", None, "// c"),
        ("function", None, "function* g() { function h() {} }"),
        ("function", 4, "function h() {}"),
    ],
)
SAMPLES = {
    "python": (
        "class A:\n    @tag('é')\n    async def m(self):\n        def h(): return lambda: 1\n        # after",
        [
            (
                "class",
                None,
                "class A:\n    @tag('é')\n    async def m(self):\n        def h(): return lambda: 1",
            ),
            ("string", 0, "'é'"),
            ("function", 0, "async def m(self):\n        def h(): return lambda: 1"),
            ("function", 2, "def h(): return lambda: 1"),
            ("comment", None, "# after"),
        ],
    ),
    "javascript": SCRIPT,
    "tsx": (SCRIPT[0] + "\nconst p = <p>{x as T}</p>", SCRIPT[1]),
    "typescript": (
        SCRIPT[0] + "\ninterface I { s: string }",
        [*SCRIPT[1], ("class", None, "interface I { s: string }")],
    ),
    "java": (
        '/** d */ class A { A() {} @Override public void m() { f(() -> "s"); } }',
        [
            ("comment", None, "/** d */"),
            ("class", None, 'class A { A() {} @Override public void m() { f(() -> "s"); } }'),
            ("function", 1, "A() {}"),
            ("function", 1, 'public void m() { f(() -> "s"); }'),
            ("string", 3, '"s"'),
        ],
    ),
    "go": (
        "package p // c\nfunc (a A) m() { f(func() {}, `s`) }\n"
        "type A struct{}\ntype (\n\tB interface{}\n\tN int\n)",
        [
            ("comment", None, "// c"),
            ("function", None, "func (a A) m() { f(func() {}, `s`) }"),
            ("string", 1, "`s`"),
            ("class", None, "type A struct{}"),
            ("class", None, "B interface{}"),
        ],
    ),
    "rust": (
        '/// d\nstruct A;\nimpl A { #[inline] pub async fn m() { f(|| r#"s"#) } }',
        [
            ("comment", None, "/// d"),
            ("class", None, "struct A;"),
            ("class", None, 'impl A { #[inline] pub async fn m() { f(|| r#"s"#) } }'),
            ("function", 2, 'pub async fn m() { f(|| r#"s"#) }'),
            ("string", 3, 'r#"s"#'),
        ],
    ),
}


def as_windows_saves_it(text):
    return ("\ufeff" + text.replace("\n", "\r\n")).encode()


@pytest.mark.parametrize("format", CODE_FORMATS)
def test_each_language_has_functions_classes_comments_and_strings(format):
    text, expected = SAMPLES[format.removeprefix("code:")]
    doc = bytecite.ingest(as_windows_saves_it(text), format=format)
    cited = [doc.source[slice(*node.original_cover)].decode().replace("\r\n", "\n") for node in doc.nodes]
    assert [(node.kind, node.parent, cited[node.order]) for node in doc.nodes] == expected
    assert (doc.text, doc.warnings) == (text, ())
    assert "tree-sitter/" in doc.nodes[0].parser_release


def test_python_functions_agree_with_ast_over_the_standard_library():
    root, functions = Path(sysconfig.get_path("stdlib")), 0
    for path in root.rglob("*.py"):
        if {"site-packages", "dist-packages", "test", "tests"} & set(path.relative_to(root).parts):
            continue
        text = path.read_text("utf-8")
        source = as_windows_saves_it(text)
        line_starts = [3]
        for line in source[3:].split(b"\n"):
            line_starts.append(line_starts[-1] + len(line) + 1)
        expected = sorted(
            (
                line_starts[node.lineno - 1] + node.col_offset,
                line_starts[node.end_lineno - 1] + node.end_col_offset,
            )
            for node in ast.walk(ast.parse(text))
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        )
        if expected:
            nodes = bytecite.ingest(source, format="code:python").nodes
            assert [tuple(node.original_cover) for node in nodes if node.kind == "function"] == expected, path
            functions += len(expected)
    assert functions > 10_000


def test_the_cover_of_a_string_is_the_bytes_that_nfc_changed():
    doc = bytecite.ingest('s = "e\u0301"'.encode(), format="code:python")
    (string,) = doc.nodes
    assert doc.normalized_slice(string.normalized) == '"é"'
    assert doc.source[slice(*string.original_cover)].decode() == '"e\u0301"'


def test_recovery_warns_on_the_document_and_on_the_node_that_holds_the_error():
    doc = bytecite.ingest(b"def good(): pass\ndef bad(): secret = $ 1\n", format="code:python")
    assert [bool(node.warnings) for node in doc.nodes] == [False, True]
    assert doc.warnings == ("SyntaxError: The parser recovered from an error near normalized byte 37.",)


@pytest.mark.parametrize(
    ("language", "text", "warning"),
    [
        ("python", "".join(f"{' ' * depth}if 'x':\n" for depth in range(600)), "TooDeep"),
        ("python", "".join(" \\\n" * depth + "if 'x':\n" for depth in range(600)), "TooDeep"),
        ("python", "x = " + "'a' + " * 70_000 + "1", "TooDeep"),
        ("javascript", "function f() {" * 300 + "}" * 300, "TooDeep"),
        ("go", "(" * 100_000, "TooHardToParse"),
    ],
    ids=["indents", "continued indents", "long sum", "nested functions", "open brackets"],
)
def test_text_past_a_limit_keeps_its_lines_and_gets_a_warning(language, text, warning):
    doc = bytecite.ingest(text.encode(), format=f"code:{language}")
    assert (doc.text, len(doc.blocks), list(doc.nodes)) == (text, 1, [])
    assert [found.partition(":")[0] for found in doc.warnings] == [warning]


@pytest.mark.parametrize(
    ("module", "limit", "format", "text", "warning"),
    [
        (code, "_SPARE_READS", "code:python", "x = 1\n" + "# comment\n" * 2000 + "y = 1", "TooHardToParse"),
        (code, "_SPARE_SECONDS", "code:java", "\n+," * 3000 + "['" * 3000, "TooHardToParse"),
        (code, "MAX_NODES", "code:rust", "// comment", "TooManyNodes"),
        (parsers, "MAX_BYTES", "markdown", "# Title", "TooLargeToParse"),
    ],
    ids=["reads", "time", "nodes", "bytes"],
)
def test_each_budget_stops_the_parser(module, limit, format, text, warning, monkeypatch):
    monkeypatch.setattr(module, limit, 0)
    parsed = parsers.parse(format, text.encode())
    assert parsed.nodes.size == 0 and parsed.warnings[0].startswith(warning)


@pytest.mark.parametrize("format", CODE_FORMATS)
def test_damaged_code_gives_valid_nested_nodes(format):
    rng, (text, _) = random.Random(format), SAMPLES[format.removeprefix("code:")]
    for _ in range(int(os.environ.get("BYTECITE_ROUNDS", 200))):
        damaged = list(text * 2)
        for _ in range(rng.randrange(1, 8)):
            damaged[rng.randrange(len(damaged))] = rng.choice(["", "é", "😀", "\\", *text])
        doc = bytecite.ingest("".join(damaged).encode(), format=format)
        assert doc.nodes == sorted(doc.nodes, key=lambda node: node.normalized.start)
        for node in doc.nodes:
            assert node.original_cover == doc.original_cover_for(node.normalized)
            assert node.parent is None or node.normalized.end <= doc.nodes[node.parent].normalized.end


def test_a_release_is_known_without_loading_a_parser():
    program = (
        "import sys; from bytecite.formats.parsers import parser_release\n"
        f"assert len(set(map(parser_release, {['markdown', *CODE_FORMATS]}))) == {len(CODE_FORMATS) + 1}\n"
        "assert not {'numba', 'tree_sitter', 'pyromark'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
