"""Out of batches, into a corpus."""

import atexit
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

import apache_beam as beam
from apache_beam.pvalue import PCollection
from apache_beam.utils.windowed_value import WindowedValue

from bytecite.errors import Code
from bytecite.schemas.batches import require
from bytecite.store.committing import commit_staged
from bytecite.store.compaction import merge_small_parts
from bytecite.store.objects import open_objects
from bytecite.store.staged import Staged, Wave
from bytecite.store.staging import Stager
from bytecite.store.summary import Summary
from bytecite.store.writer import Writer
from bytecite.transforms.stage import Batch, count

_opening = threading.Lock()
_lifelong = ExitStack()
atexit.register(_lifelong.close)


class WriteCorpus(beam.PTransform):
    """Stores STRUCTURED or TAGGED batches in a corpus, rejects included, and yields a `Summary` for each commit.

    Workers stage parts, and one commit for each window makes them visible together. Equal bytes are stored
    once, and the rows at a URI replace those that were there, so running it again repeats nothing.

    With `per_bundle`, each bundle commits by itself before it ends and nothing is shuffled. That is for
    sources that acknowledge at the end of a bundle, such as `ReadBus`.
    """

    def __init__(self, corpus: str | os.PathLike[str], *, per_bundle: bool = False) -> None:
        super().__init__()
        self._url, self._per_bundle = open_objects(os.fspath(corpus)).url, per_bundle

    def expand(self, batches: PCollection[Batch]) -> PCollection[Summary]:
        if self._per_bundle:
            return batches | beam.ParDo(_CommitBundleFn(self._url)).with_output_types(Summary)
        with Writer(self._url):  # makes the corpus even if no batch comes, and refuses a bad one now
            pass
        reports = batches | "Stage" >> beam.ParDo(StagePartsFn(self._url)).with_output_types(Staged)
        return gathered(reports) | "Commit" >> beam.Map(_commit, self._url)


class StagePartsFn(beam.DoFn):
    """Stages each bundle's rows, and yields a `Staged` in each window that had any."""

    def __init__(self, url: str) -> None:
        self.url = url

    def new_stager(self) -> Stager:
        writer = process_writer(self.url)
        return Stager(writer.snapshots, writer.id)

    def on_staged(self, batch: Batch) -> None:
        pass

    def outcome(self, staged: Staged) -> Any:
        return staged

    def start_bundle(self) -> None:
        self._stagers: dict[Any, Stager] = {}

    def process(self, batch: Batch, window: Any = beam.DoFn.WindowParam) -> None:
        require(batch, "lines", "WriteCorpus")
        if not len(batch):
            return
        if window not in self._stagers:
            self._stagers[window] = self.new_stager()
        self._stagers[window].add(batch)
        self.on_staged(batch)

    def finish_bundle(self) -> Iterator[Any]:
        for window, stager in self._stagers.items():
            yield WindowedValue(self.outcome(stager.finish()), window.max_timestamp(), (window,))
        self._stagers = {}


class _CommitBundleFn(StagePartsFn):
    def outcome(self, staged: Staged) -> Summary:
        writer = process_writer(self.url)
        summary = _counted(commit_staged(writer, staged, Wave()))
        writer.merge_soon()
        return summary


def gathered(reports: PCollection[Staged]) -> PCollection[Staged]:
    """Join each window's reports. Only the names of parts are shuffled."""
    return (
        reports
        | "OneKey" >> beam.Map(lambda staged: (0, staged)).with_output_types(tuple[int, Staged])
        | beam.GroupByKey()
        | "Join" >> beam.Map(lambda keyed: Staged.together(keyed[1])).with_output_types(Staged)
    )


def process_writer(url: str) -> Writer:
    """The writer that this process has open, or one that stays open until it ends.

    Beam does not tell a worker when the parts that it staged have been committed.
    """
    with _opening:
        writer = Writer.open_at(url)
        if writer is None or not writer.is_holding():
            writer = _lifelong.enter_context(Writer(url))
        return writer


def _commit(staged: Staged, url: str) -> Summary:
    with Writer(url) as writer:
        summary = commit_staged(writer, staged, Wave())
        merge_small_parts(writer)
    return _counted(summary)


def _counted(summary: Summary) -> Summary:
    for name in ("ingested", "duplicates", "unchanged"):
        count(name, getattr(summary, name))
    if erased := summary.rejects[Code.ERASED]:
        count(f"rejected_{Code.ERASED}", erased)
    return summary
