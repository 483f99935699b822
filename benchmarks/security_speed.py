"""The security scan against the boundary, on the same documents.

usage: python -m benchmarks.security_speed [BYTES]
"""

import sys

import bytecite
from benchmarks.timing import best_seconds, cut, report, text_classes
from bytecite.columns.texts import Texts
from bytecite.security.scan import scan

DOCUMENT_BYTES = 16_384


def measure(name, data):
    sources = cut(data, DOCUMENT_BYTES)
    docs = list(bytecite.ingest_many(sources))
    texts = Texts.of([doc.normalized for doc in docs])
    boundary, scanning = (
        best_seconds(lambda: bytecite.ingest_many(sources)),
        best_seconds(lambda: scan(texts)),
    )
    return {
        "text": name,
        "boundary MB/s": len(data) / boundary / 1e6,
        "scan MB/s": len(data) / scanning / 1e6,
        "scan / boundary": boundary / scanning,
        "the same, a document a call": best_seconds(lambda: [bytecite.ingest(source) for source in sources])
        / best_seconds(lambda: [doc.security_observations() for doc in docs]),
    }


if __name__ == "__main__":
    most_bytes = int(sys.argv[1]) if sys.argv[1:] else sys.maxsize
    report(
        "security_speed", [measure(name, cut(data, most_bytes)[0]) for name, data in text_classes().items()]
    )
