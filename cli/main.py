"""The `bytecite` command: which commands there are, and how a failure ends."""

import atexit
import gc
import importlib
import importlib.metadata
import io
import logging
import os
import sys

import typer

from bytecite.cli.output import complain, print_json
from bytecite.errors import IngestError
from bytecite.extras import MissingExtra

FAILED, WRONG_USAGE, INTERRUPTED = 1, 2, 130

# Each is a function of that name, in the module of that name.
COMMANDS = (
    *("ingest", "stream", "reprocess", "cite", "find", "show", "inspect", "export", "sql"),
    *("status", "rejects", "changes", "verify", "compact", "erase"),
)
_TAKE_BEAM_OPTIONS = ("ingest", "reprocess")


def main() -> None:
    _tune_process()
    arguments, beam_options = sys.argv[1:], []
    if arguments[:1] and arguments[0] in _TAKE_BEAM_OPTIONS and "--" in arguments:
        cut = arguments.index("--")
        arguments, beam_options = arguments[:cut], arguments[cut + 1 :]
    _prepare_output(shows_beam=bool(beam_options))
    try:
        status = _application(arguments)(
            arguments, prog_name="bytecite", obj=beam_options, standalone_mode=False
        )
        if status == INTERRUPTED:  # what Typer makes of Ctrl-C
            raise KeyboardInterrupt
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = FAILED
    except (Exception, KeyboardInterrupt) as error:
        status, failure = _explain(error)
        if "--json" in arguments:
            print_json({"error": failure})
    sys.exit(status or 0)


def _tune_process() -> None:
    gc.set_threshold(200_000)  # by default, collections are nearly half of Beam's time to load
    atexit.register(gc.freeze)  # which spares the collection at shutdown
    os.environ.setdefault("MIMALLOC_PURGE_DELAY", "2000")  # so that Arrow keeps its pages from batch to batch
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # nothing uses its threads, which spin at start-up


def _application(arguments: list[str]) -> typer.Typer:
    """Only the command that is asked for is loaded, if one is."""
    application = typer.Typer(add_completion=False, pretty_exceptions_enable=False, no_args_is_help=True)
    application.callback()(_top_level)
    for name in [arguments[0]] if arguments[:1] and arguments[0] in COMMANDS else COMMANDS:
        application.command(name)(getattr(importlib.import_module(f"bytecite.cli.{name}"), name))
    return application


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(importlib.metadata.version("bytecite"))
        raise typer.Exit


def _top_level(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Print it."
    ),
) -> None:
    """Normalized text that can always be cited back to its exact source bytes."""


def _prepare_output(shows_beam: bool) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    handler = logging.StreamHandler()
    # Beam logs its start-up and each failure's traceback. Those matter only on a cluster.
    handler.addFilter(
        lambda record: record.name.startswith("bytecite") or (shows_beam and record.name != "root")
    )
    logging.basicConfig(handlers=[handler], format="%(message)s")
    logging.getLogger("bytecite").setLevel(logging.INFO)


def _explain(error: BaseException) -> tuple[int, dict[str, object]]:
    """Print a failure in one line. Return the exit status, and the failure for --json."""
    from bytecite.store.errors import CorpusError

    if hasattr(error, "format_message"):
        if message := error.format_message():
            complain(f"{message} See --help.")
        return WRONG_USAGE, {"code": "Usage", "message": message}
    if isinstance(error, KeyboardInterrupt):
        complain("Interrupted. What was committed stays, and the next run goes on from there.")
        return INTERRUPTED, {"code": "Interrupted", "message": "Interrupted."}
    if isinstance(error, IngestError):
        complain(error)
        return FAILED, {"code": error.code, "message": error.message, "offset": error.offset}
    cause: BaseException | None = error
    while cause and not isinstance(cause, OSError | CorpusError | MissingExtra | MemoryError):
        cause = cause.__cause__ or cause.__context__
    if cause is None:
        raise error
    message = str(cause).partition(" [while running")[0] or type(cause).__name__
    complain(message)
    return FAILED, {"code": type(cause).__name__, "message": message}
