"""Real processes, forked so that each starts in milliseconds, and ways for them to meet misfortune."""

import errno
import itertools
import multiprocessing
import os
import signal
import sys

FORK = multiprocessing.get_context("fork")
KILLED, OUT_OF_SPACE = -signal.SIGKILL, 28

_MAKING, _MOVING = ("open", "os.mkdir", "os.link"), ("os.rename", "os.remove", "os.rmdir")


def started(work, *arguments):
    process = FORK.Process(target=work, args=arguments, daemon=True)
    process.start()
    return process


def ended(process):
    process.join(120)
    return process.exitcode


def before_each_change(action):
    """Call `action(event, path)` whenever this process is about to change a file or a folder."""

    def hook(event, arguments):
        if event in _MAKING + _MOVING and (event != "open" or arguments[2] & (os.O_WRONLY | os.O_RDWR)):
            action(event, str(arguments[0]))

    sys.addaudithook(hook)


def killed_at(step, work):
    steps = itertools.count()
    before_each_change(lambda *_: next(steps) == step and os.kill(os.getpid(), signal.SIGKILL))
    work()


def out_of_space_from(step, work):
    """Nothing new can be made from a step on, while files can still be renamed and deleted."""
    steps = itertools.count()

    def refuse(event, path):
        if event in _MAKING and (event == "os.link" or not os.path.lexists(path)) and next(steps) >= step:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    before_each_change(refuse)
    try:
        work()
    except OSError as error:
        sys.exit(OUT_OF_SPACE if error.errno == errno.ENOSPC else 1)
