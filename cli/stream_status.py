"""How a stream looks as it runs: a status line on a terminal, and a log line now and then elsewhere."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bytecite.pipelines.stream import Stream

TERMINAL_SECONDS = 1
LOG_SECONDS = 10

_log = logging.getLogger(__name__)


@contextmanager
def reporting(stream: "Stream") -> Iterator[None]:
    has_ended = threading.Event()
    with _display() as (show, seconds):
        thread = threading.Thread(target=_report, args=(stream, show, seconds, has_ended))
        thread.start()
        try:
            yield
        finally:
            has_ended.set()
            thread.join()


@contextmanager
def _display() -> Iterator[tuple[Callable[[str], None], float]]:
    """What shows a line, and how many seconds to leave between two."""
    if not sys.stderr.isatty():
        yield _log.info, LOG_SECONDS
        return
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    handlers = [each for each in logging.getLogger().handlers if type(each) is logging.StreamHandler]
    try:
        with Live(console=Console(stderr=True), auto_refresh=False, transient=True) as live:
            for handler in handlers:  # Rich has replaced stderr with one that prints above the line.
                handler.setStream(sys.stderr)
            yield lambda line: live.update(Text(line), refresh=True), TERMINAL_SECONDS
    finally:
        for handler in handlers:
            handler.setStream(sys.stderr)


def _report(
    stream: "Stream", show: Callable[[str], None], seconds: float, has_ended: threading.Event
) -> None:
    shown, counted, counted_at = "", 0, time.monotonic()
    while not has_ended.wait(seconds):
        summary, lag, now = stream.summary, stream.lag, time.monotonic()
        rate = (summary.sources - counted) / (now - counted_at)
        behind = [] if lag.messages is None else [f"{lag.messages:,} messages"]
        behind += [] if lag.seconds is None else [f"{lag.seconds:,.1f} s"]
        line = (
            f"{summary.sources:,} messages, rate {rate:,.0f}/s, {summary.rejected:,} rejected, "
            f"lag {', '.join(behind) or 'unknown'}"
        )
        if line != shown:
            show(line)
        shown, counted, counted_at = line, summary.sources, now
