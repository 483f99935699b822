"""How a run looks: its progress, its summary and its exit status."""

import shlex
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from bytecite.cli.output import complain, print_json, safe
from bytecite.errors import Code

if TYPE_CHECKING:
    from bytecite.pipelines.running import Running
    from bytecite.store import Summary

# The codes that a flag may cure, whom it helps, and the flag.
_WAYS_THROUGH = (
    (
        {Code.UNSUPPORTED_BOM, Code.INVALID_UTF8},
        "text with a UTF-16 mark, and pages that declare a charset",
        "--encoding declared",
    ),
    (
        {Code.INVALID_UTF8, Code.INVALID_ENCODING},
        "other text in an encoding that you know",
        "--encoding LABEL --include 'GLOB'",
    ),
    ({Code.ENCODING_CONFLICT}, "the text that is UTF-8", "--encoding utf-8"),
    (
        {Code.INPUT_TOO_LARGE, Code.OUTPUT_TOO_LARGE, Code.TOO_MANY_LINES, Code.TOO_MANY_BLOCKS},
        "sources of up to 256 MiB",
        "--large",
    ),
)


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


def report(
    summary: "Summary", corpus: str, running: "Running", as_json: bool, lists_rejects: bool = True
) -> int:
    """Print a run's summary, and return its exit status."""
    if as_json:
        print_json(summary.as_json())
    else:
        print_summary(summary, corpus, lists_rejects)
    if running.is_over_limit(summary):
        complain(f"Stopped: {summary.rejected} rejects are over --max-rejects {running.max_rejects}.")
    elif unreadable := summary.rejects[Code.UNREADABLE]:
        complain(f"{unreadable} could not be read. The rest is committed, and the next run tries them again.")
    elif summary.rejected and summary.rejected == summary.sources:
        complain("Every source was rejected.")
    else:
        return 0
    return 1


def print_summary(summary: "Summary", corpus: str, lists_rejects: bool = True) -> None:
    names = ("ingested", "duplicates", "unchanged", "rejected")
    counts = ", ".join(f"{getattr(summary, name):,} {name}" for name in names)
    print(f"{summary.sources:,} source{'s' * (summary.sources != 1)}: {counts}. Run {summary.run_id}.")
    for title, tally in (("Rejected", summary.rejects), ("Skipped", summary.skipped)):
        if tally:
            print(f"{title}: {', '.join(f'{count:,} {name}' for name, count in tally.most_common())}.")
    if summary.retired:
        print(f"Places retired: {summary.retired:,}.")
    if summary.restaged:
        print(f"Rows of later stages written again: {summary.restaged:,}.")
    if summary.rejects and lists_rejects:
        print(f"To list the rejects:\n  bytecite rejects {safe(shlex.quote(corpus))}")
        print(ways_through(summary.rejects, corpus), end="")
    elif summary.rejects:
        print("The rejected sources keep the documents that they had.")


def ways_through(found: Iterable[str], corpus: str) -> str:
    """The commands that may take in the sources that were rejected with these codes."""
    return "".join(
        f"To take in {subject}:\n  bytecite reprocess {safe(shlex.quote(corpus))} --rejected {flags}\n"
        for codes, subject, flags in _WAYS_THROUGH
        if codes.intersection(found)
    )
