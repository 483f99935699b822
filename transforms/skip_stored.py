"""Sparing the later stages a source whose rows are all in the corpus already."""

import functools
from collections.abc import Callable, Iterator, Mapping

import numpy as np
import pyarrow as pa

from bytecite.batch_columns import segments_to_arrow
from bytecite.columns.arrow import (
    labels_from_arrow,
    labels_to_arrow,
    numbers_from_arrow,
    repeated,
    texts_to_arrow,
)
from bytecite.identity import id_of
from bytecite.recipe import is_cleaned
from bytecite.schemas.batches import split_by, with_columns
from bytecite.store.snapshot import Snapshot
from bytecite.store.staging import lacking
from bytecite.store.writer import snapshots_at
from bytecite.transforms.normalize_with_map import decoded_of, recipes_of
from bytecite.transforms.stage import Batch, StageFn


class SkipStoredFn(StageFn):
    """Empties the decoded text of such rows. Later stages pass over them, and the writer keeps their places.

    `methods` gives the method id that each stage's table would get, for a format.
    """

    needs = "decoded"

    def __init__(self, url: str, clean: bool, methods: Callable[[str], Mapping[str, str]]) -> None:
        self._url, self._clean, self._methods = url, clean, methods

    def setup(self) -> None:
        self._snapshots = snapshots_at(self._url)
        self._methods_for = functools.cache(self._methods)

    def apply(self, batch: Batch) -> Iterator[Batch]:
        for format, alike in split_by(batch, "format"):
            stored = self._snapshots.read(functools.partial(self._stored_rows, batch=alike, format=format))
            if not stored:
                yield alike
                continue
            texts, maps = decoded_of(alike).without(stored)
            columns = {"decoded": texts_to_arrow(texts, pa.large_string())}
            yield with_columns(
                alike, columns | ({"decoded_segments": segments_to_arrow(maps)} if maps else {})
            )

    def _stored_rows(self, snapshot: Snapshot, batch: Batch, format: str) -> list[int]:
        is_sound = batch["error_code"].is_null()
        if not snapshot.manifest.groups_with("documents") or not is_sound.true_count:
            return []
        recipes, picks = labels_from_arrow(recipes_of(batch, format, is_cleaned(format, self._clean)))
        recipe_ids = labels_to_arrow([*map(id_of, recipes)], picks)
        keys = pa.table({"source_sha256": batch["source_sha256"], "recipe_id": recipe_ids}).filter(is_sound)
        methods = {table: repeated(id, len(keys)) for table, id in self._methods_for(format).items()}
        lacks_any = np.logical_or.reduce(list(lacking(snapshot, keys, methods).values()))
        return list(np.flatnonzero(numbers_from_arrow(is_sound))[~lacks_any].tolist())
