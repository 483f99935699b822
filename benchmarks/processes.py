"""Timing a whole process, start-up included."""

import os
import shutil
import subprocess
import time
from contextlib import contextmanager
from typing import NamedTuple

from benchmarks.timing import WORK


class Cost(NamedTuple):
    seconds: float
    peak_mb: float
    """The most that one process held."""


def cost_of(*command, env=None, statuses=(0,)):
    os.sync()  # so that an earlier run's writes are not charged to this one
    began = time.perf_counter()
    process = subprocess.Popen(
        [*map(str, command)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=os.environ | (env or {}),
    )
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - began
    if os.waitstatus_to_exitcode(status) not in statuses:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    return Cost(seconds, usage.ru_maxrss * 1024 / 1e6)


@contextmanager
def scratch(name):
    """A path under WORK where nothing is, before or after."""
    path = WORK / "scratch" / name
    shutil.rmtree(path, ignore_errors=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        yield path
    finally:
        shutil.rmtree(path, ignore_errors=True)
