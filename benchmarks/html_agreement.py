"""How many real pages give the text that a WHATWG parser (lexbor) gives, white space aside."""

import turbohtml.detect  # noqa: F401  registers the whatwg-* codecs

import bytecite
from benchmarks.make_corpora import unpack
from benchmarks.timing import WORK, report
from tests.core.formats.html.browser import parser_text, without_spaces

SITES = ("python3.11-doc", "postgresql-doc-15", "git-doc", "sqlite3-doc", "apache2-doc")


def pages_of(site):
    """Each page's path and bytes. The Debian package is downloaded when it is first needed."""
    paths = sorted(unpack(site, WORK).rglob("*.html"))
    return {path: path.read_bytes() for path in paths if path.is_file() and not path.is_symlink()}


def agreement(site):
    same = rejected = 0
    pages = pages_of(site)
    for path, page in pages.items():
        try:
            document = bytecite.ingest(page, format="html", encoding="declared")
        except bytecite.IngestError as error:
            print(f"{path}: {error}")
            rejected += 1
            continue
        if without_spaces(document.text) == parser_text(page.decode(f"whatwg-{document.recipe.encoding}")):
            same += 1
        else:
            print(f"{path}: differs")
    return {"site": site, "pages": len(pages), "same": same, "rejected": rejected}


if __name__ == "__main__":
    report("html_agreement", [agreement(site) for site in SITES])
