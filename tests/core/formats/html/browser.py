"""The text of a page, laid out from the tree that a WHATWG parser (lexbor) builds."""

import re
import unicodedata

from selectolax.lexbor import LexborHTMLParser

HIDDEN = {"script", "style", "template", "iframe", "noembed", "noframes"}
PREFORMATTED = {"pre", "listing", "xmp", "plaintext", "textarea"}
LISTS = {"ul", "ol", "dl", "menu", "dir"}
SPACE, CELL, LINE, PARAGRAPH = range(1, 5)
BREAKS = {
    **dict.fromkeys(["td", "th"], CELL),
    **dict.fromkeys(["div", "li", "dd", "dt", "tr", "tbody", "thead", "caption", "textarea", "center"], LINE),
    **dict.fromkeys(["p", "h1", "h2", "h3", "pre", "xmp", "table", "title", "blockquote", "hr"], PARAGRAPH),
    **dict.fromkeys(LISTS, PARAGRAPH),
}


def parser_text(page):
    """Every visible character but white space, in NFD so that marks compare alike wherever tags fell."""
    tree = LexborHTMLParser(page)
    tree.strip_tags(list(HIDDEN), recursive=True)
    return without_spaces(tree.root.text())


def without_spaces(text):
    return unicodedata.normalize("NFD", "".join(text.split()))


def laid_out(page):
    """The exact text, for pages made of inline elements and those in BREAKS."""
    text, waiting = "", 0
    for piece in _pieces(LexborHTMLParser(page).root, False, False):
        line_ends = text[len(text.rstrip(" \t\n\f")) :].count("\n")
        if piece is None:
            waiting = PARAGRAPH if waiting >= LINE or line_ends else LINE
        elif isinstance(piece, int):
            waiting = max(waiting, piece)
        elif piece:
            text += (["", " ", "\t", "\n", "\n\n"][waiting][line_ends:] if text else "") + piece
            waiting = 0
    return text


def _pieces(node, is_preformatted, in_list):
    """Yield strings, the strengths of breaks, and None for a `br`."""
    if node.tag == "-text" and is_preformatted:
        yield node.text_content
    elif node.tag == "-text":
        for word in re.split("([ \t\n\f\r]+)", node.text_content):
            yield SPACE if word and not word.strip(" \t\n\f\r") else word
    elif node.tag == "br":
        yield None
    elif node.tag not in HIDDEN:
        strength = LINE if in_list and node.tag in LISTS else BREAKS.get(node.tag, 0)
        yield strength
        for child in node.iter(include_text=True):
            yield from _pieces(
                child, is_preformatted or node.tag in PREFORMATTED, in_list or node.tag in LISTS
            )
        yield strength
