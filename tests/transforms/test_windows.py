"""The transforms in a windowed stream."""

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.testing import test_stream
from apache_beam.testing.util import assert_that, equal_to
from apache_beam.transforms import trigger
from apache_beam.transforms.window import FixedWindows, SlidingWindows, TimestampedValue

from bytecite.store import Corpus
from bytecite.transforms import (
    BatchSources,
    DecodeStrict,
    ExtractStructure,
    FromDocuments,
    NormalizeWithMap,
    TagLanguages,
    ToDocuments,
    ToRejects,
    WriteCorpus,
)

ENGLISH = b"The river runs through the old town, and the people walk along it in the evening.\r\n"
GERMAN = "Der Fluss fließt durch die alte Stadt, und die Leute gehen am Abend dort spazieren.".encode()


def streaming_pipeline():
    return beam.Pipeline("BundleBasedDirectRunner", PipelineOptions([], streaming=True))


def at(second, uri, source):
    return TimestampedValue((uri, source), second)


def tagged(sources):
    return (
        sources | BatchSources() | DecodeStrict() | NormalizeWithMap() | ExtractStructure() | TagLanguages()
    )


def with_window_start(element, window=beam.DoFn.WindowParam):
    return int(window.start), element


def language_of(uri, document):
    return uri, str(document.language_observations[0].label)


def test_documents_and_rejects_stay_in_the_windows_of_their_sources():
    events = (
        test_stream.TestStream()
        .add_elements([at(1, "a", ENGLISH), at(12, "b", GERMAN), at(3, "c", b"\xff"), at(9, "d", GERMAN)])
        .advance_watermark_to(20)
        .add_elements([at(25, "e", ENGLISH), at(31, "f", b"")])
        .advance_watermark_to_infinity()
    )
    with streaming_pipeline() as pipeline:
        batches = tagged(pipeline | events | beam.WindowInto(FixedWindows(10)))
        languages = batches | ToDocuments() | beam.MapTuple(language_of) | "a" >> beam.Map(with_window_start)
        codes = batches | ToRejects() | beam.MapTuple(lambda uri, error: (uri, error.code))
        expected = [(0, ("a", "en")), (0, ("d", "de")), (10, ("b", "de")), (20, ("e", "en"))]
        assert_that(languages, equal_to(expected), label="documents")
        expected = [(0, ("c", "InvalidUtf8")), (30, ("f", "EmptyText"))]
        assert_that(codes | "b" >> beam.Map(with_window_start), equal_to(expected), label="rejects")


def test_a_source_in_two_windows_comes_out_once_in_each_after_a_round_trip():
    events = test_stream.TestStream().add_elements([at(12, "a", ENGLISH), at(17, "b", GERMAN)])
    with streaming_pipeline() as pipeline:
        sources = pipeline | events.advance_watermark_to_infinity() | beam.WindowInto(SlidingWindows(10, 5))
        documents = tagged(sources) | ToDocuments() | FromDocuments() | "again" >> ToDocuments()
        uris = documents | beam.Keys() | beam.Map(with_window_start)
        assert_that(uris, equal_to([(5, "a"), (10, "a"), (10, "b"), (15, "b")]))


def test_batching_makes_no_document_late_and_keeps_a_late_one():
    events = (
        test_stream.TestStream()
        .add_elements([at(1, "a", ENGLISH), at(9, "b", GERMAN)])
        .advance_watermark_to(15)
        .add_elements([at(2, "late", ENGLISH)])
        .advance_watermark_to_infinity()
    )
    windows = beam.WindowInto(
        FixedWindows(10),
        trigger=trigger.AfterWatermark(late=trigger.AfterCount(1)),
        accumulation_mode=trigger.AccumulationMode.DISCARDING,
        allowed_lateness=60,
    )
    with streaming_pipeline() as pipeline:
        uris = (
            tagged(pipeline | events | windows) | ToDocuments() | beam.MapTuple(lambda uri, _: ("all", uri))
        )
        panes = uris | beam.GroupByKey() | beam.Values() | beam.Map(sorted) | beam.Filter(bool)
        assert_that(panes, equal_to([["a", "b"], ["late"]]))


def test_each_window_is_one_commit(tmp_path):
    events = (
        test_stream.TestStream()
        .add_elements([at(1, "a", ENGLISH), at(12, "b", GERMAN)])
        .add_elements([at(3, "c", b"\xff")])
        .advance_watermark_to(10)
        .add_elements([at(15, "d", ENGLISH)])
        .advance_watermark_to_infinity()
    )
    with streaming_pipeline() as pipeline:
        commits = tagged(pipeline | events | beam.WindowInto(FixedWindows(10))) | WriteCorpus(tmp_path)
        counts = commits | beam.Map(lambda summary: (summary.sources, summary.rejected))
        assert_that(counts | beam.Map(with_window_start), equal_to([(0, (2, 1)), (10, (2, 0))]))
    corpus = Corpus.open(str(tmp_path))
    assert len(corpus.table("documents")) == 2
    assert sorted(corpus.table("sources")["uri"].to_pylist()) == ["a", "b", "d"]
