"""`bytecite verify`."""

from bytecite.cli.options import AsJson, CorpusUrl
from bytecite.cli.output import print_json, safe


def verify(corpus: CorpusUrl, as_json: AsJson = False) -> int:
    """Check every part, digest and map, and name what is damaged."""
    from bytecite.store import Corpus, Damaged, verification

    try:
        parts, documents, faults = Corpus.open(corpus).read(verification.verify)
    except Damaged as damage:  # the manifest, without which nothing else can be checked
        parts, documents, faults = 0, 0, [verification.Fault(damage.path, damage.problem)]
    if as_json:
        damaged = [fault._asdict() for fault in faults]
        print_json({"ok": not faults, "parts": parts, "documents": documents, "damaged": damaged})
    else:
        for fault in faults:
            print(safe(f"{fault.path} {fault.problem}."))
        print(f"Checked {parts:,} parts and {documents:,} documents: {len(faults) or 'nothing'} damaged.")
    return 1 if faults else 0
