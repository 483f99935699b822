"""`bytecite compact`."""

from bytecite.cli.options import AsJson, CorpusUrl
from bytecite.cli.output import print_json


def compact(corpus: CorpusUrl, as_json: AsJson = False) -> None:
    """Merge small parts. No row changes, and readers and writers may go on meanwhile."""
    from bytecite.store import Corpus, Writer
    from bytecite.store.compaction import merge_small_parts

    def count_parts() -> int:
        return Corpus.open(corpus).read(lambda snapshot: len(snapshot.manifest.parts()))

    before = count_parts()
    with Writer(corpus) as writer:
        merge_small_parts(writer, thoroughly=True)
    after = count_parts()
    if as_json:
        print_json({"parts_before": before, "parts_after": after})
    else:
        print(f"{before:,} parts before, {after:,} after.")
