"""The way in to the Markdown and code parsers. Each is imported when it is first used."""

import functools
from importlib.metadata import version

from bytecite.formats.grammars import grammar_of
from bytecite.formats.nesting import NotParsed, no_nodes
from bytecite.formats.nodes import Parsed

MAX_BYTES = 32 << 20

# Raise one when a change to our rules or queries changes any text's nodes.
_MARKDOWN_RULES = 1
_CODE_RULES = 1


@functools.cache
def parser_release(format: str) -> str:
    """Our rules' release and the libraries' versions, for "markdown" or "code:NAME"."""
    if format == "markdown":
        return f"markdown/{_MARKDOWN_RULES} pyromark/{version('pyromark')}"
    wheel = grammar_of(format.removeprefix("code:")).module.replace("_", "-")
    return f"{format}/{_CODE_RULES} tree-sitter/{version('tree-sitter')} {wheel}/{version(wheel)}"


def parse(format: str, normalized: bytes) -> Parsed:
    """Find the nodes of "markdown" or "code:NAME". Text that cannot be parsed has none, and a warning."""
    try:
        if len(normalized) > MAX_BYTES:
            raise NotParsed("TooLargeToParse", f"The text is over {MAX_BYTES >> 20} MiB.")
        if format == "markdown":
            from bytecite.formats.markdown import parse_markdown

            return parse_markdown(normalized)
        from bytecite.formats.code import parse_code

        return parse_code(format.removeprefix("code:"), normalized)
    except NotParsed as refusal:
        return no_nodes(refusal)
