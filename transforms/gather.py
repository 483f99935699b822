"""Collecting single elements into batches without a shuffle."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any

import apache_beam as beam
from apache_beam.utils.windowed_value import WindowedValue

from bytecite.schemas.sources import BATCH_BYTES, BATCH_ROWS
from bytecite.transforms.stage import Batch


@dataclass
class _Pile:
    timestamp: Any
    elements: list[Any] = field(default_factory=list)
    size: int = 0


class GatherFn(beam.DoFn):
    """Batches `(uri, value)` elements of one window and kind, by size. A batch has their earliest timestamp."""

    def measure(self, element: Any) -> tuple[Hashable, int]:
        """An element's kind and size."""
        raise NotImplementedError

    def to_batch(self, elements: list[Any]) -> Batch:
        raise NotImplementedError

    def start_bundle(self) -> None:
        self._piles: dict[tuple[Any, Hashable], _Pile] = {}

    def process(
        self, element: Any, window: Any = beam.DoFn.WindowParam, timestamp: Any = beam.DoFn.TimestampParam
    ) -> Iterator[Batch]:
        kind, size = self.measure(element)
        pile = self._piles.get((window, kind)) or self._piles.setdefault((window, kind), _Pile(timestamp))
        pile.elements.append(element)
        pile.size += size
        if timestamp < pile.timestamp:
            pile.timestamp = timestamp
        if pile.size >= BATCH_BYTES or len(pile.elements) >= BATCH_ROWS:
            yield self._flush(window, kind)

    def finish_bundle(self) -> Iterator[Batch]:
        for window, kind in list(self._piles):
            yield self._flush(window, kind)

    def _flush(self, window: Any, kind: Hashable) -> Any:
        pile = self._piles.pop((window, kind))
        return WindowedValue(self.to_batch(pile.elements), pile.timestamp, (window,))
