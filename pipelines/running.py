"""Where a run's graph executes, and who is told how it goes."""

import argparse
import os
from collections.abc import Callable
from dataclasses import dataclass, field

from bytecite.store.summary import Summary

_LOCAL_RUNNERS = ("direct", "fnapi", "switchingdirect")
_WAVE_BYTES_PER_WORKER = 192 << 20
_CLUSTER_WAVE_BYTES = 32 << 30


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass
class Running:
    workers: int = field(default_factory=usable_cores)
    beam_options: tuple[str, ...] = ()
    max_rejects: int | None = None
    on_plan: Callable[[int], None] = lambda total_bytes: None
    on_progress: Callable[[int, int], None] = lambda sources, size: None

    def is_over_limit(self, summary: Summary) -> bool:
        """Whether the run should stop at the commit that it has just made."""
        return self.max_rejects is not None and summary.rejected > self.max_rejects

    @property
    def runner(self) -> str:
        """The runner's name in lower case, without its package or `Runner`."""
        parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
        parser.add_argument("--runner", default="direct")
        name: str = parser.parse_known_args(self.beam_options)[0].runner
        return name.rpartition(".")[2].lower().removesuffix("runner")

    @property
    def is_local(self) -> bool:
        return self.runner in _LOCAL_RUNNERS

    @property
    def wave_bytes(self) -> int:
        """How much work the first commit covers. A cluster takes long to start, so its waves are larger."""
        return _WAVE_BYTES_PER_WORKER * self.workers if self.is_local else _CLUSTER_WAVE_BYTES
