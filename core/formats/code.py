"""Functions, classes, comments and strings from tree-sitter. Nothing here knows any one language."""

import functools
import importlib
import re
import time
from contextlib import suppress

import tree_sitter

from bytecite.formats.grammars import grammar_of
from bytecite.formats.nesting import Found, NotParsed, nest, too_many_nodes
from bytecite.formats.nodes import KINDS, MAX_DEPTH, MAX_NODES, Parsed

MAX_SYNTAX_DEPTH = 10_000
"""A query counts depth in 16 bits, and past that it slows to a crawl and misses nodes."""

MAX_UNPLACED_TOKENS = 4096
"""Keywords and punctuation in one stretch that fits no rule. A query's time grows with their square."""

# Some texts make a grammar scan ahead from every token, as a long run of Python comments does.
_READ_BYTES = 4096
_MAX_PASSES = 32
_SPARE_READS = 65_536

# Recovery from some kinds of garbage takes quadratic time, in steps that only a clock can see.
_SPARE_SECONDS, _SECONDS_PER_BYTE = 5.0, 10e-6

_DEFINITIONS = ("function", "class")
_INDENTATION = re.compile(rb"\n(?:[ \t\f]+|\\\n)*+")
_SPACE = re.compile(rb"\s*")


def parse_code(language: str, text: bytes) -> Parsed:
    # A grammar's stack holds different indentations, and overflowing it ends the process.
    if grammar_of(language).indented and len(set(_INDENTATION.findall(text))) > MAX_DEPTH:
        raise NotParsed("TooDeep", f"Lines are indented in over {MAX_DEPTH} different ways.")
    if not text.endswith(b"\n"):  # some grammars take a last line without one for an error
        text += b"\n"
    grammar, query = _load(language)
    root = _parse(grammar, text).root_node
    _check_depth(root)
    warnings = _syntax_warnings(root) if root.has_error else ()
    captures = tree_sitter.QueryCursor(query).captures(root)
    if sum(len(captures.get(kind, ())) for kind in KINDS) > MAX_NODES:
        raise too_many_nodes()
    return Parsed(nest(_in_order(captures, text), text), warnings)


@functools.cache
def _load(language: str) -> tuple[tree_sitter.Language, tree_sitter.Query]:
    settings = grammar_of(language)
    grammar = tree_sitter.Language(getattr(importlib.import_module(settings.module), settings.entry)())
    return grammar, tree_sitter.Query(grammar, settings.query)


def _parse(grammar: tree_sitter.Language, text: bytes) -> tree_sitter.Tree:
    """Parse within two budgets. That of reads is the tighter, and gives every machine the same answer."""
    reads_left = _SPARE_READS + _MAX_PASSES * len(text) // _READ_BYTES
    deadline = time.thread_time() + _SPARE_SECONDS

    def read(offset: int, _point: tree_sitter.Point) -> bytes:
        nonlocal reads_left
        reads_left -= 1
        return text[offset : offset + _READ_BYTES] if reads_left >= 0 else b""

    def gives_up(offset: int, _has_error: bool) -> bool:
        return time.thread_time() > deadline + offset * _SECONDS_PER_BYTE

    with suppress(ValueError):  # how a parse that was given up ends
        tree = tree_sitter.Parser(grammar).parse(read, progress_callback=gives_up)
        if reads_left >= 0:
            return tree
    raise NotParsed("TooHardToParse", "The parser used up its budget of work.")


def _check_depth(root: tree_sitter.Node) -> None:
    """Descend only into subtrees that are big enough to reach the limit."""
    level = [root]
    for depth_left in range(MAX_SYNTAX_DEPTH, 0, -1):
        level = [child for node in level if node.descendant_count > depth_left for child in node.children]
        if not level:
            return
    raise NotParsed("TooDeep", f"The syntax tree is over {MAX_SYNTAX_DEPTH:,} levels deep.")


def _syntax_warnings(root: tree_sitter.Node) -> tuple[str, ...]:
    """Say where the parser recovered, or refuse a text in which it found no footing."""
    places, pending = [], [root]
    while pending:
        node = pending.pop()
        if node.is_error and node.child_count - node.named_child_count > MAX_UNPLACED_TOKENS:
            raise NotParsed("TooHardToParse", f"Over {MAX_UNPLACED_TOKENS:,} tokens together fit no rule.")
        faulty = [child for child in node.children if child.has_error]
        pending += faulty
        if not faulty:
            places.append(node.start_byte)
    return (f"SyntaxError: The parser recovered from an error near normalized byte {min(places)}.",)


def _in_order(captures: dict[str, list[tree_sitter.Node]], text: bytes) -> list[Found]:
    """Leave decorators and comments out of the edges of definitions, and sort outer nodes first."""
    comments = [node.byte_range for node in captures.get("comment", ())]
    preambles = dict(comments + [node.byte_range for node in captures.pop("decorator", ())])
    comment_ends = {end for _, end in comments}
    found: list[Found] = []
    for name, nodes in captures.items():
        kind = KINDS.index(name)
        if name not in _DEFINITIONS:
            found += [(*node.byte_range, kind, 0, node.has_error) for node in nodes]
            continue
        for node in nodes:
            start, end = node.byte_range
            while start in preambles and (space := _SPACE.match(text, preambles[start])):
                start = space.end()
            found.append((start, _code_end(node) if end in comment_ends else end, kind, 0, node.has_error))
    found.sort(key=lambda node: (node[0] << 32) - node[1])
    return found


def _code_end(node: tree_sitter.Node) -> int:
    """Where a node's last token ends. An indented block also holds the comments that follow it."""
    while code := [child for child in node.children if child.is_error or not child.is_extra]:
        node = code[-1]
    return node.end_byte
