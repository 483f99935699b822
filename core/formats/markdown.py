"""Markdown nodes from pulldown-cmark, a CommonMark and GFM parser that reports byte ranges."""

import re
from collections.abc import Iterator
from typing import Any

import pyromark

from bytecite.formats.nesting import Found, NotParsed, nest
from bytecite.formats.nodes import KINDS, Parsed

_PARSER = pyromark.Markdown(
    options=pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_TASKLISTS
)

_KIND_OF_TAG = {
    "Heading": KINDS.index("heading"),
    "Paragraph": KINDS.index("paragraph"),
    "List": KINDS.index("list"),
    "Item": KINDS.index("list_item"),
    "BlockQuote": KINDS.index("quote"),
    "Table": KINDS.index("table"),
    "CodeBlock": KINDS.index("code"),
    "Link": KINDS.index("link"),
}
_FRONT_MATTER_KIND = KINDS.index("front_matter")

# The parser's own option finds front matter anywhere, and so hides text between two rules.
_FRONT_MATTER = re.compile(
    rb"""(?: ---   [ \t]*\n (?![ \t]*\n) .*? ^(?:---|\.\.\.)
           | \+{3} [ \t]*\n              .*? ^\+{3}
         ) [ \t]*$""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)

# The parser's time is depth times lines, so a marker behind this many markers and spaces is refused first.
MAX_MARGIN = 1024
_MARKER = rb"(?:>|[-+*][ \t]|\d{1,9}[.)][ \t])"
_DEEP_MARKER = re.compile(rb"\n(?=[-+*>.)\d \t]{%d})(?:[ \t]|%b){%d,}?%b" % ((MAX_MARGIN, _MARKER) * 2))

_CODE_INDENT = re.compile(rb"(?: {0,3}\t| {0,4})\Z")
_CODE_INDENT_BYTES = 4
_MARGIN = b" \t\n>"


def parse_markdown(text: bytes) -> Parsed:
    if _DEEP_MARKER.search(b"\n" + text):
        raise NotParsed("TooDeep", f"A list or a quote starts behind {MAX_MARGIN:,} markers and spaces.")
    try:
        return Parsed(nest(_find(text), text))
    except BaseException as error:
        # A panic in Rust arrives as a class that cannot be imported, and may quote the text.
        if type(error).__name__ != "PanicException":
            raise
    raise NotParsed("ParserFailed", "The Markdown parser stopped on a fault of its own.")


def _find(text: bytes) -> Iterator[Found]:
    body = quote_end = 0
    if front_matter := _FRONT_MATTER.match(text):
        body = front_matter.end()
        yield 0, body, _FRONT_MATTER_KIND, 0, False
    events: Iterator[tuple[Any, Any]] = _PARSER.events_with_range(text[body:].decode())
    for event, span in events:
        if "Start" not in event:
            continue
        tag = name = event["Start"]
        if type(tag) is dict:
            (name,) = tag
        if name not in _KIND_OF_TAG:
            continue
        start, end, level = body + span["start"], body + span["end"], 0
        if name == "Heading":
            level = int(tag[name]["level"].removeprefix("H"))
        elif name in ("List", "Item"):
            if text[start] in _MARGIN:
                start = _marker_start(text, start)
            if start < quote_end:
                end = _content_end(text, start, end)
        elif name == "BlockQuote":
            quote_end = max(quote_end, end)
        elif name == "CodeBlock" and tag[name] == "Indented":
            start = _indent_start(text, start)
        yield start, end, _KIND_OF_TAG[name], level, False


def _marker_start(text: bytes, start: int) -> int:
    """The parser steps back from a list marker by columns, so after a tab it lands too early."""
    while text[start] in _MARGIN:
        start += 1
    return start


def _content_end(text: bytes, start: int, end: int) -> int:
    """In a quote, a list's range runs on over lines that hold only the quote's markers."""
    line_end = text.find(b"\n", start + len(text[start:end].rstrip(_MARGIN)), end)
    return end if line_end < 0 else line_end


def _indent_start(text: bytes, start: int) -> int:
    """An indented code block's marker is its indentation, which the parser's range leaves out."""
    indent = _CODE_INDENT.search(text, max(start - _CODE_INDENT_BYTES, 0), start)
    return indent.start() if indent else start
