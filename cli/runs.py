"""How a run looks: its progress, its summary and its exit status."""

import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from bytecite.cli.output import complain, print_json, safe
from bytecite.errors import Code

if TYPE_CHECKING:
    from bytecite.pipelines.running import Running
    from bytecite.store import Summary

_WAYS_THROUGH = {
    Code.UNSUPPORTED_BOM: ("Files that declare their encoding", "--encoding declared"),
    Code.INVALID_UTF8: (
        "Text in another encoding, or pages that declare one (LABEL: declared)",
        "--encoding LABEL --include GLOB",
    ),
    Code.INPUT_TOO_LARGE: ("Sources of up to 256 MiB", "--large"),
}


@contextmanager
def watched(workers: int | None, beam_options: Sequence[str], max_rejects: int | None) -> "Iterator[Running]":
    """How to run, with a progress bar if stderr is a terminal."""
    from bytecite.pipelines.running import Running, usable_cores

    running = Running(workers or usable_cores(), tuple(beam_options), max_rejects)
    if not sys.stderr.isatty():
        yield running
        return
    from rich import progress
    from rich.console import Console

    counted = progress.TextColumn("{task.fields[sources]:,} sources")
    columns = progress.BarColumn(), counted, progress.FileSizeColumn(), progress.TransferSpeedColumn()
    with progress.Progress(
        *columns, progress.TimeElapsedColumn(), console=Console(stderr=True), transient=True
    ) as bar:
        task = bar.add_task("", total=None, sources=0)
        running.on_plan = lambda total_bytes: bar.update(task, total=total_bytes)
        running.on_progress = lambda count, size: bar.update(
            task, advance=size, sources=bar.tasks[0].fields["sources"] + count
        )
        yield running


def report(summary: "Summary", corpus: str, running: "Running", as_json: bool) -> int:
    """Print a run's summary, and return its exit status."""
    if as_json:
        print_json(summary.as_json())
    else:
        print_summary(summary, corpus)
    if running.is_over_limit(summary):
        complain(f"Stopped: {summary.rejected} rejects are over --max-rejects {running.max_rejects}.")
    elif unreadable := summary.rejects[Code.UNREADABLE]:
        complain(f"{unreadable} could not be read. The rest is committed, and the next run tries them again.")
    elif summary.rejected and summary.rejected == summary.sources:
        complain("Every source was rejected.")
    else:
        return 0
    return 1


def print_summary(summary: "Summary", corpus: str) -> None:
    names = ("ingested", "duplicates", "unchanged", "rejected")
    counts = ", ".join(f"{getattr(summary, name):,} {name}" for name in names)
    print(f"{summary.sources:,} sources: {counts}. Run {summary.run_id}.")
    for title, tally in (("Rejected", summary.rejects), ("Skipped", summary.skipped)):
        if tally:
            print(f"{title}: {', '.join(f'{count:,} {name}' for name, count in tally.most_common())}.")
    if summary.retired:
        print(f"Retired: {summary.retired:,} places that have gone.")
    if summary.restaged:
        print(f"Replaced: {summary.restaged:,} rows of later stages.")
    quoted = safe(shlex.quote(corpus))
    if summary.rejects:
        print(f"To list the rejects:\n  bytecite rejects {quoted}")
    for code, (subject, flags) in _WAYS_THROUGH.items():
        if summary.rejects[code]:
            print(f"{subject}:\n  bytecite reprocess {quoted} --rejected {flags}")
