"""Runs a check on seeded input for a while, with numba's bounds checks on. Import it before bytecite."""

import os
import random
import sys
import time

os.environ["NUMBA_BOUNDSCHECK"] = "1"  # numba reads it on import


def fuzz(check_batch):
    """Take [SECONDS [SEED]] from the command line. Each batch has its own seed, to run a failure again."""
    seconds, seed = [*map(int, sys.argv[1:]), *(60, 0)[len(sys.argv) - 1 :]]
    inputs, deadline = 0, None
    while deadline is None or time.monotonic() < deadline:
        try:
            inputs += check_batch(random.Random(seed))
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
        seed, deadline = seed + 1, deadline or time.monotonic() + seconds  # the first batch compiles
    print(f"{inputs} inputs, no fault")
