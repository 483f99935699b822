"""`WriteCorpus` when a runner repeats work, or the launcher has gone."""

import shutil

import apache_beam as beam
import pytest
from apache_beam.options.pipeline_options import PipelineOptions

from bytecite.store import Corpus
from bytecite.transforms import (
    BatchSources,
    DecodeStrict,
    ExtractStructure,
    NormalizeWithMap,
    WriteCorpus,
    write_corpus,
)


def writing(corpus):
    pipeline = beam.Pipeline("FnApiRunner", PipelineOptions([]))
    sources = pipeline | beam.Create([("a", b"One."), ("b", b"Two.")]) | BatchSources()
    _ = sources | DecodeStrict() | NormalizeWithMap() | ExtractStructure() | WriteCorpus(corpus)
    return pipeline


def test_a_commit_that_is_retried_after_it_landed_does_nothing(tmp_path):
    def twice(reports):
        return gathered(reports) | beam.FlatMap(lambda staged: [staged, staged])

    gathered = write_corpus.gathered
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(write_corpus, "gathered", twice)
        writing(tmp_path).run().wait_until_finish()
    assert sorted(Corpus.open(str(tmp_path)).table("sources")["uri"].to_pylist()) == ["a", "b"]


def test_workers_stage_nothing_that_no_process_holds(tmp_path):
    pipeline = writing(tmp_path)
    shutil.rmtree(tmp_path / "_staging")
    with pytest.raises(Exception, match="must live until it ends"):
        pipeline.run().wait_until_finish()
    assert not list(tmp_path.rglob("*.staged"))
