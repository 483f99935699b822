"""What the security scan reports on the benchmark corpora. They hold no attack, so each is an alarm."""

from collections import Counter

import bytecite
from benchmarks.timing import report, text_classes
from bytecite.security import KINDS


def measure(name, data):
    doc = bytecite.ingest(data)
    kinds = Counter(found.kind for found in doc.security_observations())
    megabytes = len(doc.normalized) / 1e6
    return {
        "text": name,
        "MB": megabytes,
        **{kind: kinds[kind] for kind in KINDS},
        "per MB": kinds.total() / megabytes,
    }


if __name__ == "__main__":
    report("security_alarms", [measure(name, data) for name, data in text_classes().items()])
