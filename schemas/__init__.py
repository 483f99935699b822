"""Arrow schemas of the batches between stages, and of a corpus's tables."""

from bytecite.recipe import Recipe
from bytecite.schemas.batches import DECODED, NORMALIZED, STRUCTURED, TAGGED
from bytecite.schemas.chunks import CHUNKS
from bytecite.schemas.sources import SOURCES
from bytecite.schemas.tables import PUBLIC_TABLES

__all__ = ["CHUNKS", "DECODED", "NORMALIZED", "PUBLIC_TABLES", "SOURCES", "STRUCTURED", "TAGGED", "Recipe"]
