"""HTML to text, with the map back to the markup."""

from bytecite.columns.texts import Texts
from bytecite.formats.html.fragments import strip_fragments
from bytecite.formats.html.outline import Outline, empty_outline
from bytecite.formats.html.page import read_pages
from bytecite.maps.builder import Mapped, build

_BYTES_PER_SEGMENT = 12
_SPARE_SEGMENTS = 64


def visible_text(texts: Texts, outline: Outline | None = None) -> Mapped:
    """The title and the text that a browser shows, from valid UTF-8 without a BOM or NUL.

    A separator maps to the whole tag or white space that caused it. Preformatted text may keep its CRLF.
    An `outline` is filled with the elements that become nodes.
    """
    outline = empty_outline(0) if outline is None else outline
    return build(texts, lambda builder: read_pages(builder, outline), *_room(texts))


def strip_markup(texts: Texts) -> Mapped:
    """Drop real tags and comments and decode references, in text whose own white space stays."""
    return build(texts, strip_fragments, *_room(texts))


def _room(texts: Texts) -> tuple[int, int]:
    return len(texts.data), len(texts.data) // _BYTES_PER_SEGMENT + texts.size + _SPARE_SEGMENTS
