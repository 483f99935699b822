"""`bytecite reprocess`."""

from typing import Annotated

import typer

from bytecite.cli import options as flag
from bytecite.cli.runs import report, watched


def reprocess(
    context: typer.Context,
    corpus: flag.CorpusUrl,
    rejected: Annotated[
        bool, typer.Option("--rejected", metavar="", help="Try the rejects again instead.")
    ] = False,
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
    workers: flag.Workers = None,
    as_json: flag.AsJson = False,
) -> int:
    """Apply a new recipe or method to stored sources, without their files. Other flags stay as they were."""
    flags = flag.given_flags(locals())
    from bytecite.pipelines import reprocess as pipelines
    from bytecite.pipelines.settings import RECORD_FLAGS
    from bytecite.sources.options import Selection
    from bytecite.store import Corpus

    if not rejected and flags.keys() & RECORD_FLAGS:
        raise typer.BadParameter("Other fields need the files. Run ingest with them, or add --rejected.")
    flag.settings_of({name: flags[name] for name in flags.keys() - {"tokenizer", "chunk_overlap"}})
    Corpus.open(corpus)  # a writer would make one
    with flag.checking_flags(), watched(workers, context.obj, None) as running:
        run = pipelines.retry_rejects if rejected else pipelines.reprocess
        summary = run(corpus, flags, Selection(tuple(include or ()), tuple(exclude or ())), running)
    return report(summary, corpus, running, as_json, lists_rejects=rejected)
