"""A corpus on disk or Google Cloud Storage."""

from bytecite.store.corpus import Corpus
from bytecite.store.errors import CorpusError, Damaged, NotFound
from bytecite.store.naming import Key
from bytecite.store.summary import Summary
from bytecite.store.writer import Writer

__all__ = ["Corpus", "CorpusError", "Damaged", "Key", "NotFound", "Summary", "Writer"]
