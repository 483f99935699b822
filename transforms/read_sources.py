"""Into batches, from files."""

import os
import pickle
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import apache_beam as beam
from apache_beam.pvalue import PBegin, PCollection

from bytecite.columns.arrow import strings
from bytecite.policy import DEFAULT_POLICY, TextIngestPolicy
from bytecite.schemas.sources import source_batch
from bytecite.sources.chunks import zstd
from bytecite.sources.listing import list_inputs
from bytecite.sources.options import ReadOptions, Selection
from bytecite.sources.pieces import split
from bytecite.sources.reading import read_pieces
from bytecite.sources.tasks import PIECE_BYTES, TASK_BYTES, Task, cost_of, share_out
from bytecite.transforms.stage import Batch


class ReadSources(beam.PTransform):
    """Reads files, folders, globs and gs:// prefixes into SOURCES batches, a row for each file or record.

    The inputs are listed when the pipeline is built, and one that names nothing raises FileNotFoundError.
    What cannot be read, inflated or parsed becomes a rejected row. No more of a source is read than `policy`
    accepts. `corpus` names a corpus that lies inside an input, so that it is not read.
    """

    def __init__(
        self,
        inputs: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
        *,
        policy: TextIngestPolicy = DEFAULT_POLICY,
        text_field: str = "text",
        id_field: str = "id",
        keep_fields: Sequence[str] = (),
        include: Sequence[str] = (),
        exclude: Sequence[str] = (),
        hidden: bool = False,
        follow_links: bool = False,
        corpus: str | None = None,
    ) -> None:
        super().__init__()
        policy.validate()
        self._inputs = [
            os.fspath(name) for name in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)
        ]
        self._selection = Selection(_several(include), _several(exclude), hidden, follow_links)
        self._options = ReadOptions(text_field, id_field, _several(keep_fields), policy)
        self._corpus = corpus

    def expand(self, begin: PBegin) -> PCollection[Batch]:
        listing = list_inputs(self._inputs, self._selection, self._corpus)
        pieces = [piece for file in listing.files for piece in split(file, PIECE_BYTES)]
        count = max(-(-sum(map(cost_of, pieces)) // TASK_BYTES), os.cpu_count() or 1)
        return begin | ReadTasks(share_out(pieces, listing.failures, count), self._options)


class ReadTasks(beam.PTransform):
    """Reads pieces of files that have been listed and shared out already."""

    def __init__(self, tasks: list[Task], options: ReadOptions) -> None:
        super().__init__()
        self._tasks, self._options = tasks, options

    def expand(self, begin: PBegin) -> PCollection[Batch]:
        return create(begin, self._tasks) | beam.FlatMap(_read, self._options)


def create(begin: PBegin, tasks: Sequence[object]) -> PCollection[Any]:
    """`beam.Create` of packed tasks. Beam would walk each to infer a type, and bzip2 them several times."""
    return (
        begin
        | beam.Create([zstd.compress(pickle.dumps(task)) for task in tasks])
        | beam.Map(lambda task: pickle.loads(zstd.decompress(task)))
    )


def _read(task: Task, options: ReadOptions) -> Iterator[Batch]:
    if task.failures:
        uris, errors = zip(*task.failures, strict=True)
        yield source_batch(
            strings([""] * len(uris)), dict(enumerate(errors)), uri=strings(uris), offsets_in="file"
        )
    yield from read_pieces(task.pieces, options)


def _several(names: Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)
