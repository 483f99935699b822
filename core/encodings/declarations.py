"""What a file says of its own encoding."""

import codecs
import re

from webencodings.labels import LABELS

from bytecite.encodings.labels import REPLACEMENT, WIDE_ENCODINGS
from bytecite.recipe import UTF8

# UTF-32LE's mark starts with UTF-16LE's, so the longer ones come first.
BOMS = {
    "utf-32le": codecs.BOM_UTF32_LE,
    "utf-32be": codecs.BOM_UTF32_BE,
    "utf-16le": codecs.BOM_UTF16_LE,
    "utf-16be": codecs.BOM_UTF16_BE,
    UTF8: codecs.BOM_UTF8,
}
_ANY_BOM = tuple(BOMS.values())

MAX_DECLARATION_OFFSET = 64 << 10
_USUAL_DECLARATION_OFFSET = 1024
_XML_DECLARATION = re.compile(rb"""<\?xml[^>]{0,200}?encoding\s*=\s*["']([\w:.-]+)["']""")


def marked_encoding(source: bytes) -> str | None:
    """The encoding whose byte-order mark starts the source."""
    if not source.startswith(_ANY_BOM):
        return None
    return next(name for name, mark in BOMS.items() if source.startswith(mark))


def declared_encoding(source: bytes, is_html: bool) -> str | None:
    """The encoding of the byte-order mark, or else of a page's `<meta>`, or else of its XML declaration."""
    marked = marked_encoding(source)
    if marked or not is_html:
        return marked
    return (
        _meta_encoding(source[:_USUAL_DECLARATION_OFFSET])
        or _meta_encoding(source[:MAX_DECLARATION_OFFSET])
        or _xml_encoding(source)
    )


def _meta_encoding(head: bytes) -> str | None:
    if b"charset" not in head.lower():
        return None
    import turbohtml

    page = turbohtml.parse(head[: head.rfind(b">") + 1], positions=False)  # half a label may be another label
    name = str(page.encoding).lower()
    return name if page.encoding_confidence == "certain" or name == REPLACEMENT else None


def _xml_encoding(source: bytes) -> str | None:
    declaration = _XML_DECLARATION.match(source)
    name: str | None = LABELS.get(declaration[1].decode().lower()) if declaration else None
    return UTF8 if name in WIDE_ENCODINGS else name  # the declaration itself was in single bytes
