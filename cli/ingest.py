"""`bytecite ingest`."""

from typing import Annotated

import typer

from bytecite.cli import options as flag
from bytecite.cli.runs import report, watched


def ingest(
    context: typer.Context,
    inputs: Annotated[
        list[str], typer.Argument(metavar="INPUT", help="Files, folders, globs, gs:// prefixes.")
    ],
    to: flag.To,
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
    include: flag.Include = None,
    exclude: flag.Exclude = None,
    hidden: flag.Hidden = False,
    follow_links: flag.FollowLinks = False,
    sync: flag.Sync = False,
    max_rejects: flag.MaxRejects = None,
    workers: flag.Workers = None,
    as_json: flag.AsJson = False,
) -> int:
    """Read what is new or changed into a corpus. Options after -- go to Beam."""
    settings = flag.settings_of(flag.given_flags(locals()))
    from bytecite.pipelines import batch
    from bytecite.sources.options import Selection

    selection = Selection(tuple(include or ()), tuple(exclude or ()), hidden, follow_links)
    with flag.checking_flags(), watched(workers, context.obj, max_rejects) as running:
        summary = batch.ingest(inputs, to, settings, selection, running, sync)
    return report(summary, to, running, as_json)
