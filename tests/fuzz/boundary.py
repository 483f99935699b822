"""Feed the decoder and the map spliced and damaged sources, and compare them with the oracle.

usage: python -m tests.fuzz.boundary [SECONDS [SEED]]
"""

from tests.fuzz.loop import fuzz  # isort: split

import bytecite
from tests import hostile, oracle
from tests.core.maps.test_laws import check_laws


def mutated(rng):
    data = bytearray(hostile.source(rng))
    for _ in range(rng.choice([0, 0, 0, 1, 3])):
        at = rng.randrange(len(data) + 1)
        any_scalar = chr(rng.randrange(0x20000)).encode(errors="surrogatepass")
        data[at : at + rng.randrange(4)] = rng.choice(
            [rng.randbytes(1), any_scalar, hostile.source(rng), b""]
        )
    return bytes(data)


def check_batch(rng):
    sources = [mutated(rng) for _ in range(rng.choice([1, 2, 40]))]
    for source, outcome in zip(sources, bytecite.ingest_many(sources), strict=True):
        oracle.check(source, outcome, rng)
        if isinstance(outcome, bytecite.TextDocument):
            check_laws(source, outcome.normalized, outcome.offset_map)
    return len(sources)


if __name__ == "__main__":
    fuzz(check_batch)
