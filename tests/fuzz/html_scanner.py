"""Feed the HTML and transcoding kernels damaged pages, with numba's bounds checks on.

usage: python -m tests.fuzz.html_scanner [SECONDS [SEED]]
"""

from tests.fuzz.loop import fuzz  # isort: split

import bytecite
from bytecite.columns.texts import Texts
from bytecite.formats.html.nodes import html_nodes
from bytecite.formats.html.text import strip_markup, visible_text
from tests.core.formats.html import soup
from tests.core.formats.html.laws import check_map

CODECS = ["utf-16le", "utf-32be", "shift_jis", "euc-jp", "iso-2022-jp", "gb18030", "big5", "koi8-r"]


def damaged(rng, whole):
    cut = rng.randrange(len(whole) + 1)
    return rng.choice([whole, whole[:cut], whole[cut:], whole[:cut] + whole[cut + 1 :]])


def check_batch(rng):
    pieces = [*soup.EVERYTHING, "<a href=x>", "<plaintext>", "\u0301"]
    pages = [
        damaged(rng, soup.page(rng, pieces, rng.choice([4, 30, 300]))) for _ in range(rng.choice([1, 8]))
    ]
    sources = Texts.of([page.encode() for page in pages])
    for rewrite in (visible_text, strip_markup):
        texts, maps = rewrite(sources)
        for row in range(sources.size):
            check_map(sources.document(row), texts.document(row), maps.document(row))
    html_nodes(sources, None, visible_text(sources))
    codec = rng.choice(CODECS)
    encoded = [damaged(rng, page.encode(codec, "xmlcharrefreplace")) for page in pages]
    for source, outcome in zip(
        encoded, bytecite.ingest_many(encoded, encoding=codec, format="html"), strict=True
    ):
        if isinstance(outcome, bytecite.TextDocument):
            assert all(node.original_cover.end <= len(source) for node in outcome.nodes)
    return len(pages)


if __name__ == "__main__":
    fuzz(check_batch)
