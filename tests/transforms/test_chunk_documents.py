import apache_beam as beam
import pyarrow as pa
import pytest
from apache_beam.testing.util import assert_that, equal_to

import bytecite
from bytecite.chunks.chunker import Chunker
from bytecite.language.detector import Detector
from bytecite.schemas.chunks import CHUNKS, chunks_method
from bytecite.schemas.findings import languages_method
from bytecite.transforms.batch_sources import BatchSources
from bytecite.transforms.chunk_documents import ChunkDocuments, ChunkDocumentsFn
from bytecite.transforms.decode_strict import DecodeStrict
from bytecite.transforms.extract_structure import ExtractStructure
from bytecite.transforms.normalize_with_map import NormalizeWithMap
from bytecite.transforms.tag_languages import TagLanguages
from tests.core.chunks.models import tokenizer

PAGE = "\ufeff# Harbour\r\n\r\nThe harbour froze in January. Nobody sailed until the spring.\r\n".encode()


def rows_of(batch):
    assert [batch.schema.field(name) for name in CHUNKS.names] == list(CHUNKS)
    for row in batch.to_pylist():
        yield (
            row["uri"],
            row["error_code"],
            bool(row["text"]),
            row["chunks"],
            row["chunks_method"],
        )


def check(sources, stages, expected):
    with beam.Pipeline("FnApiRunner") as pipeline:
        batches = pipeline | beam.Create(sources) | BatchSources() | DecodeStrict() | NormalizeWithMap()
        for stage in (ExtractStructure(), *stages):
            batches |= stage
        assert_that(batches | beam.FlatMap(rows_of), equal_to(expected))


def as_row(chunk, identity):
    return {
        "chunk_id": chunk.id,
        "number": chunk.number,
        "normalized_start": chunk.normalized.start,
        "normalized_end": chunk.normalized.end,
        "source_start": chunk.original_cover.start,
        "source_end": chunk.original_cover.end,
        "text": chunk.text,
        "heading_path": list(chunk.heading_path),
        "language": chunk.language,
        "tokens": chunk.tokens,
        "tokenizer": identity,
    }


def test_the_transform_gives_the_librarys_chunks_and_passes_over_rejects():
    settings = (tokenizer("words"), 8, 2)
    chunker, languages = Chunker(*settings), languages_method([Detector().definition])
    of_markdown, of_text = (chunks_method(chunker, format, languages) for format in ("markdown", "text"))
    assert len({of_markdown, of_text, chunks_method(chunker, "text", None)}) == 3
    chunks = [
        as_row(chunk, chunker.encoder.identity)
        for chunk in bytecite.ingest(PAGE, format="markdown").chunks(*settings)
    ]
    assert len(chunks) > 1 and (chunks[0]["heading_path"], chunks[0]["language"]) == (["Harbour"], "en")
    expected = [
        ("page.md", None, True, chunks, of_markdown),
        ("bad.txt", "InvalidUtf8", False, [], of_text),
        ("blank.txt", None, True, [], of_text),
    ]
    sources = [("bad.txt", b"a\xff"), ("page.md", PAGE), ("blank.txt", b" \n")]
    check(sources, [TagLanguages(), ChunkDocuments(*settings)], expected)


def test_a_character_over_the_limit_rejects_only_its_own_row():
    chunker = Chunker(tokenizer("gpt2"), 2)
    (chunk,) = bytecite.ingest(b"Hello").chunks(tokenizer("gpt2"), 2)
    untagged = as_row(chunk, chunker.definition["tokenizer"]) | {"language": "und"}
    expected = [
        ("a", "ChunkTooSmall", False, [], chunks_method(chunker, "text", None)),
        ("b", None, True, [untagged], chunks_method(chunker, "text", None)),
    ]
    check([("a", "국".encode()), ("b", b"Hello")], [ChunkDocuments(chunker)], expected)


def test_out_of_order_it_names_the_missing_stage():
    with pytest.raises(ValueError, match=r"ChunkDocuments needs .*ExtractStructure"):
        list(ChunkDocumentsFn(100).process(pa.record_batch({"source": [b"a"]})))
