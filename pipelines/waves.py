"""One wave of a run: the graph over some sources."""

import secrets
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.runner import PipelineState

from bytecite.columns.arrow import numbers_from_arrow
from bytecite.extras import import_extra
from bytecite.pipelines.running import Running
from bytecite.pipelines.settings import Settings, WrongFlag
from bytecite.pipelines.stages import process
from bytecite.store.errors import CorpusError
from bytecite.store.objects import open_objects
from bytecite.store.staged import Staged
from bytecite.store.staging import Claims
from bytecite.store.writer import Writer
from bytecite.transforms.stage import Batch
from bytecite.transforms.write_corpus import StagePartsFn, gathered


@dataclass
class _Shared:
    """What the workers of a local wave have in common, since they are threads of the driver."""

    claims: Claims
    on_progress: Callable[[int, int], None]


_local_waves: dict[str, _Shared] = {}


class _StageWaveFn(StagePartsFn):
    def __init__(self, writer: Writer, report_key: str) -> None:
        super().__init__(writer.objects.url, writer.id)
        self._report_key = report_key

    def claims(self) -> Claims | None:
        shared = _local_waves.get(self._report_key)
        return shared.claims if shared else None

    def process(self, batch: Batch, window: Any = beam.DoFn.WindowParam) -> None:
        super().process(batch, window)
        if shared := _local_waves.get(self._report_key):
            shared.on_progress(len(batch), int(numbers_from_arrow(batch["original_bytes"]).sum()))


def stage_wave(writer: Writer, source: beam.PTransform, settings: Settings, running: Running) -> Staged:
    """Run the graph: `source`, the stages, and the workers' half of `WriteCorpus`."""
    url, report_key = writer.objects.url, f"{writer.staging}/{secrets.token_hex(8)}.report"
    pipeline = _new_pipeline(running)
    batches = process(pipeline | source, settings, url)
    reports = batches | "Stage" >> beam.ParDo(_StageWaveFn(writer, report_key)).with_output_types(Staged)
    nothing = pipeline | "Nothing" >> beam.Create([Staged()])  # so that a wave without rows reports too
    staged = gathered((reports, nothing) | beam.Flatten())
    staged | "Report" >> beam.Map(_report, url, report_key)
    if running.is_local:
        _local_waves[report_key] = _Shared(Claims(), running.on_progress)
    try:
        _run(pipeline)
    except Exception as error:
        if running.is_local or isinstance(error, OSError | CorpusError):
            raise
        advice = "Its log has more. What was committed stays, and the next run goes on from there."
        raise OSError(f"The cluster failed with {type(error).__name__}: {error} {advice}") from error
    finally:
        _local_waves.pop(report_key, None)
    report = writer.objects.read(report_key)
    writer.objects.delete(report_key)
    return Staged.decode(report)


def _new_pipeline(running: Running) -> beam.Pipeline:
    options = _options(running)
    try:
        return beam.Pipeline(options=options)
    except (ValueError, ImportError, AttributeError) as error:  # the last two, from a runner's dotted name
        raise WrongFlag(f"Beam refuses the options after --. {error}") from None


def _run(pipeline: beam.Pipeline) -> None:
    result = pipeline.run()
    # DaskRunner opens a client for each run, and leaves it open. Closing it cancels what still runs.
    with getattr(result, "client", nullcontext()):
        state = result.wait_until_finish()
    if state != PipelineState.DONE:
        raise OSError(f"The pipeline ended in the state {state}. The runner's log has the cause.")


def _report(staged: Staged, url: str, key: str) -> None:
    open_objects(url).write(key, staged.encode(), durable=False)


def _options(running: Running) -> PipelineOptions:
    if running.is_local:
        # Plain DirectRunner would try to download Prism. Its engine's workers are threads.
        flags = [f"--direct_num_workers={running.workers}", *running.beam_options]
        return PipelineOptions([*flags, "--runner=FnApiRunner", "--direct_running_mode=in_memory"])
    flags = list(running.beam_options)
    if running.runner.endswith("dask"):
        import_extra("distributed", "dask")
        flags += ["--runner=apache_beam.runners.dask.dask_runner.DaskRunner"]
        if not any(flag.startswith(("--dask_npartitions", "--dask_partition_size")) for flag in flags):
            flags.append("--dask_partition_size=1")  # it holds a whole partition in memory after each stage
    return PipelineOptions(flags)
