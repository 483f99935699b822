"""Running transforms in tests: in a pipeline, or faster as bare DoFns."""

import itertools
from collections import defaultdict

import apache_beam as beam
import pyarrow as pa
from apache_beam.metrics.metric import MetricsFilter
from apache_beam.testing import test_pipeline

import bytecite
from bytecite.recipe import format_of
from bytecite.schemas.sources import source_batch
from bytecite.transforms import (
    BatchSources,
    DecodeStrict,
    DecodeStrictFn,
    ExtractStructure,
    ExtractStructureFn,
    NormalizeWithMap,
    NormalizeWithMapFn,
    TagLanguages,
    TagLanguagesFn,
)

_collected = defaultdict(list)
_keys = itertools.count()


def new_pipeline(runner="FnApiRunner"):
    """With `None`, Beam's default runner, for which a test needs the `offline` fixture."""
    return test_pipeline.TestPipeline(runner, argv=[])


def tagged(pipeline, sources, extract=(), **tagging):
    batches = pipeline | beam.Create(list(sources.items())) | BatchSources()
    return batches | DecodeStrict() | NormalizeWithMap() | ExtractStructure(extract) | TagLanguages(**tagging)


def collected(elements):
    """A list that holds the elements once the pipeline has run in this process."""
    key = next(_keys)
    elements | f"Collect{key}" >> beam.Map(_collect, key)
    return _collected[key]


def _collect(element, key):
    _collected[key].append(element)


def counters(result):
    totals = defaultdict(int)
    for counter in result.metrics().query(MetricsFilter().with_namespace("bytecite"))["counters"]:
        totals[counter.key.metric.name] += counter.result
    return {name: total for name, total in totals.items() if total}


def batch_of(sources, **columns):
    data = pa.array(sources.values(), pa.large_binary())
    formats = [*map(format_of, sources)]
    return source_batch(data, {}, uri=list(sources), offsets_in="file", format=formats, **columns)


def four_fns():
    return [DecodeStrictFn(), NormalizeWithMapFn(), ExtractStructureFn(), TagLanguagesFn()]


def through(fns, *batches):
    for fn in fns:
        batches = [made for batch in batches for made in fn.process(batch)]
    return batches


def by_library(uri, source, **options):
    """What `ingest` and `detect_languages` make of a source."""
    outcome = bytecite.ingest_many([source], **{"format": format_of(uri)} | options)[0]
    for observation in bytecite.detect_languages([outcome])[0]:
        outcome.add_language_observation(observation)
    return outcome


def facts(outcome):
    """All that a document says, or an error as it is."""
    if isinstance(outcome, bytecite.IngestError):
        return outcome
    names = "text source source_sha256 derivation_id counts lines blocks nodes warnings language_observations"
    found = {name: getattr(outcome, name) for name in names.split()}
    return found | {"segments": outcome.segment_rows.tolist(), "sentences": outcome.sentences()}
