"""The third stage."""

from collections.abc import Iterable, Iterator

import pyarrow as pa

from bytecite.batch_columns import segments_to_arrow, structure_columns
from bytecite.boundary.structure import find_structure
from bytecite.columns.arrow import texts_from_arrow, texts_to_arrow
from bytecite.extraction import check_extracts, parse_batch, structure_method
from bytecite.maps.builder import Mapped
from bytecite.maps.chain import Chain
from bytecite.recipe import Recipe
from bytecite.schemas.batches import normalized_of, one_definition, policy_of, split_by, with_columns
from bytecite.schemas.structure import extracted_columns
from bytecite.transforms.stage import Batch, Stage, StageFn, reject


class ExtractStructure(Stage):
    """Finds lines and blocks, the nodes of HTML, Markdown and code, and what `extract` names.

    Takes NORMALIZED batches and gives STRUCTURED ones. `extract` may name "sentences" and "security".
    Too many lines or blocks reject a row; a text that cannot be parsed only gets a warning.
    """

    def __init__(self, extract: str | Iterable[str] = ()) -> None:
        super().__init__(ExtractStructureFn(extract))


class ExtractStructureFn(StageFn):
    needs = "text"

    def __init__(self, extract: str | Iterable[str] = ()) -> None:
        self._extracts = check_extracts(extract)

    def apply(self, batch: Batch) -> Iterator[Batch]:
        for recipe, alike in split_by(batch, "recipe"):
            yield self._extract(alike, Recipe.parse(recipe))

    def _extract(self, batch: Batch, recipe: Recipe) -> Batch:
        mapped = Mapped(*normalized_of(batch))
        structure = find_structure(mapped, policy_of(batch))
        columns = structure_columns(structure)
        if structure.errors:
            mapped = Chain(*mapped).without(structure.errors).mapped()
            columns["text"] = texts_to_arrow(mapped.texts, pa.large_string())
            columns["segments"] = segments_to_arrow(mapped.maps)
        parses = (
            None
            if recipe.format == "text"
            else parse_batch(texts_from_arrow(batch["source"]), mapped, recipe)
        )
        columns |= extracted_columns(mapped, parses, self._extracts, recipe.format == "html")
        columns["structure_method"] = one_definition(
            structure_method(recipe.format, self._extracts), len(batch)
        )
        return reject(with_columns(batch, columns), structure.errors)
