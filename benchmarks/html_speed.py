"""HTML to mapped text, against selectolax's (lexbor's) parse and text, which has no map. One page a call."""

from selectolax.lexbor import LexborHTMLParser

import bytecite
from benchmarks.html_agreement import SITES, pages_of
from benchmarks.timing import best_seconds, report
from bytecite.columns.texts import Texts
from bytecite.formats.html.text import visible_text

RUNS = 3
CONTENDERS = {
    "selectolax": lambda page: LexborHTMLParser(page).root.text(),
    "HTML step": lambda page: visible_text(Texts.of([page])),
    "ingest": lambda page: bytecite.ingest(page, format="html").text,
}


def measure(site, pages):
    def read_all(read):
        for page in pages:
            read(page)

    accepted = bytecite.ingest_many(pages, format="html")
    pages = [page for row, page in enumerate(pages) if row not in accepted.errors]
    size = sum(map(len, pages))
    rates = {
        name: size / best_seconds(lambda read=read: read_all(read), RUNS) / 1e6
        for name, read in CONTENDERS.items()
    }
    return {
        "site": site,
        "KB a page": size / len(pages) / 1e3,
        **{f"{name} MB/s": rate for name, rate in rates.items()},
        **{f"{name} ×": rates[name] / rates["selectolax"] for name in ("HTML step", "ingest")},
    }


if __name__ == "__main__":
    report("html_speed", [measure(site, list(pages_of(site).values())) for site in SITES])
