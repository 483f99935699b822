"""The cleaning step over a batch."""

from bytecite.cleaning.hyphens import listed_words
from bytecite.cleaning.repairs import repair
from bytecite.columns.texts import Texts
from bytecite.formats.html import text as html
from bytecite.maps.builder import Mapped, build
from bytecite.maps.chain import Chain
from bytecite.sentences.characters import kind_table

_BYTES_PER_SEGMENT = 20


def clean(texts: Texts, strip_markup: bool) -> Mapped:
    """Strip markup, repair quotes, and join broken lines and words, in text with LF line ends.

    Text that the HTML step has made needs no stripping. Its line breaks are the page's own, so they stay.
    """
    chain = Chain(texts)
    if strip_markup:
        chain = chain.then(html.strip_markup(texts))
    size = len(chain.texts.data)
    repaired = build(
        chain.texts,
        lambda builder: repair(builder, kind_table(), listed_words(), strip_markup),
        size,
        size // _BYTES_PER_SEGMENT + texts.size,
    )
    return chain.then(repaired).mapped()
