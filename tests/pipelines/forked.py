"""A command in a process of its own, forked from one that has loaded Beam already."""

import multiprocessing
import os
import sys
import tempfile
from pathlib import Path
from pkgutil import resolve_name

from tests.command import Ended

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["pytest", "bytecite.pipelines.waves", "bytecite.cli.main"])


class Forked:
    """Starts `program`, an entry point, at once. Leaving its context kills it."""

    def __init__(self, *arguments, program="bytecite.cli.main:main"):
        self._folder = tempfile.TemporaryDirectory()
        self._outputs = [Path(self._folder.name, name) for name in ("out", "err")]
        self._process = _CONTEXT.Process(
            target=_run, args=(program, arguments, dict(os.environ), self._outputs)
        )
        self._process.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self._folder.cleanup()

    def is_running(self):
        return self._process.is_alive()

    def send(self, signal):
        os.kill(self._process.pid, signal)

    def kill(self):
        self._process.kill()
        self._process.join()

    def wait(self):
        self._process.join()
        return Ended(self._process.exitcode, *(path.read_text() for path in self._outputs))


def _run(program, arguments, environment, outputs):
    os.environ.clear()
    os.environ.update(environment)
    for descriptor, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    sys.argv = [program, *map(str, arguments)]
    resolve_name(program)()
