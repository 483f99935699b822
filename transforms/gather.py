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
    """Batches `(uri, value)` elements of one window and kind by size, at their earliest timestamp."""

    transform: str
    value_type: type

    def measure(self, value: Any) -> tuple[Hashable, int]:
        """A value's kind and size."""
        raise NotImplementedError

    def to_batch(self, elements: list[Any]) -> Batch:
        raise NotImplementedError

    def start_bundle(self) -> None:
        self._piles: dict[tuple[Any, Hashable], _Pile] = {}

    def process(
        self, element: Any, window: Any = beam.DoFn.WindowParam, timestamp: Any = beam.DoFn.TimestampParam
    ) -> Iterator[Batch]:
        kind, size = self.measure(self._value_of(element))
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

    def _value_of(self, element: object) -> object:
        members = element if isinstance(element, tuple) else (element,)
        if len(members) == 2 and isinstance(members[0], str) and isinstance(members[1], self.value_type):
            return members[1]
        found = ", ".join(type(member).__name__ for member in members)
        raise TypeError(f"{self.transform} takes (str, {self.value_type.__name__}), not ({found}).")

    def _flush(self, window: Any, kind: Hashable) -> Any:
        pile = self._piles.pop((window, kind))
        return WindowedValue(self.to_batch(pile.elements), pile.timestamp, (window,))
