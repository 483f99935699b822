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
from bytecite.store.errors import CorpusError
from bytecite.store.manifest import STAGING
from bytecite.store.objects import open_objects
from bytecite.store.staged import Staged, Wave
from bytecite.store.staging import Claims, Stager
from bytecite.store.summary import Summary
from bytecite.store.writer import Writer, snapshots_at
from bytecite.transforms.stage import Advising, Batch, count

_opening = threading.Lock()
_lifelong: dict[str, Writer] = {}
_at_exit = ExitStack()
atexit.register(_at_exit.close)


class WriteCorpus(Advising):
    """Stores STRUCTURED or TAGGED batches in a corpus, rejects included, and yields a `Summary` a commit.

    Workers stage parts, and one commit for each window makes them visible together. Equal bytes are stored
    once, and the rows at a URI replace those that were there, so running it again repeats nothing. Workers
    may come and go, but the process that builds the pipeline must live until it ends: it holds the parts.

    With `per_bundle`, each bundle commits by itself before it ends and nothing is shuffled. That is for
    sources that acknowledge at the end of a bundle, such as `ReadBus`, and for jobs that are left to run.
    """

    def __init__(self, corpus: str | os.PathLike[str], *, per_bundle: bool = False) -> None:
        super().__init__()
        self._url, self._per_bundle = open_objects(os.fspath(corpus)).url, per_bundle

    def expand(self, batches: PCollection[Batch]) -> PCollection[Summary]:
        if self._per_bundle:
            return batches | beam.ParDo(_CommitBundleFn(self._url)).with_output_types(Summary)
        launcher_id = _lifelong_writer(self._url).id
        stage = beam.ParDo(StagePartsFn(self._url, launcher_id)).with_output_types(Staged)
        commit = beam.FlatMap(_commit, self._url, launcher_id).with_output_types(Summary)
        return gathered(batches | "Stage" >> stage) | "Commit" >> commit


class _WriteFn(beam.DoFn):
    """Stages each bundle's rows, and yields an `outcome` in each window that had any."""

    def new_stager(self) -> Stager:
        raise NotImplementedError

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

    def finish_bundle(self) -> Iterator[Any]:
        for window, stager in self._stagers.items():
            yield WindowedValue(self.outcome(stager.finish()), window.max_timestamp(), (window,))
        self._stagers = {}


class StagePartsFn(_WriteFn):
    """Stages into the folder that the launching process holds, so that the parts outlive any worker."""

    def __init__(self, url: str, launcher_id: str) -> None:
        self._url, self._launcher_id = url, launcher_id

    def claims(self) -> Claims | None:
        return None

    def new_stager(self) -> Stager:
        _check_is_held(self._url, self._launcher_id)
        return Stager(snapshots_at(self._url), self._launcher_id, self.claims())


class _CommitBundleFn(_WriteFn):
    def __init__(self, url: str) -> None:
        self._url = url

    def new_stager(self) -> Stager:
        self._writer = Writer.open_at(self._url) or _lifelong_writer(self._url)
        if not self._writer.is_holding():
            self._writer = _lifelong_writer(self._url)
        return Stager(self._writer.snapshots, self._writer.id)

    def outcome(self, staged: Staged) -> Summary:
        summary = _counted(commit_staged(self._writer, staged, Wave()))
        self._writer.merge_soon()
        return summary


def gathered(reports: PCollection[Staged]) -> PCollection[Staged]:
    """Join each window's reports. Only the names of parts are shuffled."""
    return (
        reports
        | "OneKey" >> beam.Map(lambda staged: (0, staged)).with_output_types(tuple[int, Staged])
        | beam.GroupByKey()
        | "Join" >> beam.Map(lambda keyed: Staged.together(keyed[1])).with_output_types(Staged)
    )


def _lifelong_writer(url: str) -> Writer:
    """A writer that stays open until this process ends, since Beam does not say when a pipeline has."""
    with _opening:
        if url not in _lifelong or not _lifelong[url].is_holding():
            _lifelong[url] = _at_exit.enter_context(Writer(url))
        return _lifelong[url]


def _check_is_held(url: str, launcher_id: str) -> None:
    if not open_objects(url).is_held(f"{STAGING}/{launcher_id}"):
        raise CorpusError(
            f"A worker finds that no process holds this run's parts in {url}. Every worker must reach the "
            "corpus at that path, and the process that started the pipeline must live until it ends."
        )


def _commit(staged: Staged, url: str, launcher_id: str) -> Iterator[Summary]:
    with Writer(url) as writer:
        waiting = set(writer.objects.keys(f"{STAGING}/{launcher_id}"))
        _check_is_held(url, launcher_id)
        # Only a commit takes parts out of a held folder, so a retry can tell that its first try landed.
        is_due = waiting.issuperset(part.staged_path for part in staged.places)
        summaries = [commit_staged(writer, staged, Wave())] if is_due else []
        merge_small_parts(writer)
    return map(_counted, summaries)


def _counted(summary: Summary) -> Summary:
    for name in ("ingested", "duplicates", "unchanged"):
        count(name, getattr(summary, name))
    if erased := summary.rejects[Code.ERASED]:
        count(f"rejected_{Code.ERASED}", erased)
    return summary
