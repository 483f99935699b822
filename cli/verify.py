"""`bytecite verify`."""

from bytecite.cli.options import AsJson, CorpusUrl
from bytecite.cli.output import print_json, safe


def verify(corpus: CorpusUrl, as_json: AsJson = False) -> int:
    """Check every part, digest and map, and name what is damaged."""
    from bytecite.store import Corpus, verification

    parts, documents, faults = Corpus.open(corpus).read(verification.verify)
    if as_json:
        print_json(
            {
                "ok": not faults,
                "parts": parts,
                "documents": documents,
                "damaged": [f._asdict() for f in faults],
            }
        )
    else:
        for fault in faults:
            print(safe(f"{fault.path} {fault.problem}."))
        print(f"Checked {parts:,} parts and {documents:,} documents: {len(faults) or 'nothing'} damaged.")
    return 1 if faults else 0
