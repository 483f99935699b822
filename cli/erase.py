"""`bytecite erase`."""

from typing import Annotated

from typer import Argument

from bytecite.cli.options import AsJson, CorpusUrl, spellings
from bytecite.cli.output import complain, print_json


def erase(
    corpus: CorpusUrl,
    doc: Annotated[
        str, Argument(metavar="DOC", help="A whole digest, or a URI or URI#ID for every revision there.")
    ],
    as_json: AsJson = False,
) -> None:
    """Destroy a source in every recipe and at every place, and keep it from coming back."""
    from bytecite.store import Corpus, Writer, erasure

    Corpus.open(corpus)  # a writer would make one
    with Writer(corpus) as writer:
        digests, documents, incomplete = erasure.erase(writer, spellings(doc))
    for reason in incomplete:
        complain(f"The erasure is incomplete. {reason}")
    if as_json:
        print_json(
            {"erased": digests, "documents": documents, "complete": not incomplete, "incomplete": incomplete}
        )
    else:
        print(f"Erased {len(digests):,} sources and their {documents:,} documents.", *digests, sep="\n")
