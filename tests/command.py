"""The `bytecite` command, for tests."""

import contextlib
import io
import json
import logging
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from bytecite.cli.main import main

BYTECITE = str(Path(sys.executable).with_name("bytecite"))


class Ended(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def run(*arguments, status=0):
    """Run it in this process, which saves loading Beam again. `status=None` accepts any."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", newline="", write_through=True) for _ in range(2))
    with (
        mock.patch.object(sys, "argv", ["bytecite", *map(str, arguments)]),
        mock.patch.object(logging.getLogger(), "handlers", []),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as exit:
            code = exit.code
    return _ended(code, out.buffer.getvalue(), err.buffer.getvalue(), status)


def run_process(*arguments, status=0, **options):
    """Run the installed command. `options` go to `subprocess.run`."""
    done = subprocess.run([BYTECITE, *map(str, arguments)], capture_output=True, check=False, **options)
    return _ended(done.returncode, done.stdout, done.stderr, status)


def _ended(code, out, err, expected):
    ended = Ended(code, out.decode(errors="surrogateescape"), err.decode(errors="replace"))
    assert expected in (None, code), ended
    return ended
