"""The second stage."""

from collections.abc import Iterator

import pyarrow as pa

from bytecite.batch_columns import normalized_columns, segments_from_arrow
from bytecite.boundary.normalize import normalize
from bytecite.columns.arrow import labels_from_arrow, texts_from_arrow
from bytecite.maps.chain import Chain
from bytecite.recipe import UTF8, is_cleaned, recipe_for
from bytecite.schemas.batches import definitions, policy_of, split_by, with_columns
from bytecite.transforms.stage import Batch, Stage, StageFn, reject


class NormalizeWithMap(Stage):
    """Rewrites line ends to LF and text to NFC, and maps the result to source bytes.

    Takes DECODED batches and gives NORMALIZED ones. HTML becomes its visible text first, and `clean`
    repairs scanned or marked-up prose after. A source that breaks a limit becomes a rejected row.
    """

    def __init__(self, *, clean: bool = False) -> None:
        super().__init__(NormalizeWithMapFn(clean=clean))


class NormalizeWithMapFn(StageFn):
    needs = "decoded"
    adds_once = "text"

    def __init__(self, *, clean: bool = False) -> None:
        self._clean = clean

    def apply(self, batch: Batch) -> Iterator[Batch]:
        for format, alike in split_by(batch, "format"):
            clean = is_cleaned(format, self._clean)
            normalized = normalize(decoded_of(alike), policy_of(alike), format == "html", clean)
            columns = {"recipe": recipes_of(alike, format, clean), **normalized_columns(normalized)}
            yield reject(with_columns(alike, columns), normalized.errors)


def decoded_of(batch: Batch) -> Chain:
    segments = batch["decoded_segments"]
    return Chain(
        texts_from_arrow(batch["decoded"]), None if segments.null_count else segments_from_arrow(segments)
    )


def recipes_of(batch: Batch, format: str, clean: bool) -> pa.Array:
    """The `recipe` column of a DECODED batch of one format. A rejected row may have no encoding."""
    encodings, picks = labels_from_arrow(batch["encoding"])
    recipes = [recipe_for(format, encoding or UTF8, clean).canonical for encoding in encodings]
    return definitions(recipes, picks)
