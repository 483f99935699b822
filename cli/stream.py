"""`bytecite stream`."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Annotated

import typer

from bytecite.cli import options as flag
from bytecite.cli.output import print_json
from bytecite.cli.runs import print_summary
from bytecite.cli.stream_status import reporting
from bytecite.sources.buses.address import DEFAULT_GROUP, FORMS, Address, Membership

Bus = Annotated[str, typer.Argument(metavar="BUS", help=f"{FORMS}.")]
Group = Annotated[str, typer.Option(metavar="NAME", help="The consumer group. Its members share the work.")]
UntilIdle = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="Stop after so long with no message.")
]


def stream(
    bus: Bus,
    to: flag.To,
    group: Group = DEFAULT_GROUP,
    until_idle: UntilIdle = None,
    format: flag.Format = None,
    encoding: flag.Encoding = None,
    clean: flag.Clean = None,
    large: flag.Large = None,
    language: flag.Language = None,
    candidates: flag.Candidates = None,
    extract: flag.Extract = None,
    chunk_tokens: flag.ChunkTokens = None,
    chunk_overlap: flag.ChunkOverlap = None,
    tokenizer: flag.Tokenizer = None,
    text_field: flag.TextField = None,
    id_field: flag.IdField = None,
    keep_fields: flag.KeepFields = None,
    as_json: flag.AsJson = False,
) -> None:
    """Store messages from a bus until stopped. They are text, or JSON if a field is named."""
    flags = flag.given_flags(locals())
    try:
        membership = Membership(Address.parse(bus), group, until_idle)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None
    is_json = text_field is not None or id_field is not None or bool(keep_fields)
    with _listening_for_stop() as is_asked_to_stop:
        from bytecite.pipelines.stream import Stream

        run = Stream(membership, to, flag.settings_of(flags), is_json)
        with reporting(run):
            summary = run.run(is_asked_to_stop)
    if as_json:
        print_json(summary.as_json())
    else:
        print_summary(summary, to)


@contextmanager
def _listening_for_stop() -> Iterator[Callable[[], bool]]:
    """Turn SIGTERM and the first Ctrl-C into a request to stop. A second Ctrl-C kills, which is safe."""
    received = []

    def note(number: int, _: FrameType | None) -> None:
        received.append(number)
        if number == signal.SIGINT:
            signal.signal(signal.SIGINT, signal.SIG_DFL)

    earlier = {number: signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield lambda: bool(received)
    finally:
        if not received:  # A supervisor may repeat its signal while the process is on its way out.
            for number, handler in earlier.items():
                signal.signal(number, handler)
