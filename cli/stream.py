"""`bytecite stream`."""

import signal
from collections.abc import Callable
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
    is_asked_to_stop = _listen_for_stop()
    settings = flag.settings_of(flag.given_flags(locals()))
    try:
        membership = Membership(Address.parse(bus), group, until_idle)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None
    from bytecite.pipelines.stream import Stream

    is_json = text_field is not None or id_field is not None or bool(keep_fields)
    run = Stream(membership, to, settings, is_json)
    with reporting(run):
        summary = run.run(is_asked_to_stop)
    if as_json:
        print_json(summary.as_json())
    else:
        print_summary(summary, to)


def _listen_for_stop() -> Callable[[], bool]:
    """Turn SIGTERM and the first Ctrl-C into a request to stop. A second Ctrl-C kills, which is safe."""
    received = []

    def note(number: int, _: FrameType | None) -> None:
        received.append(number)
        if number == signal.SIGINT:
            signal.signal(signal.SIGINT, signal.SIG_DFL)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, note)
    return lambda: bool(received)
