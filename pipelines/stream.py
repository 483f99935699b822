"""From a message bus to a corpus, for as long as the process runs."""

import gc
from collections.abc import Callable

from bytecite.pipelines.settings import Settings
from bytecite.sources.buses.address import Membership
from bytecite.sources.buses.consumer import Consumer, Lag
from bytecite.sources.buses.members import joined
from bytecite.store import Summary, Writer
from bytecite.store.summary import run_id_for

# Beam's local runner keeps memory for every bundle until its pipeline ends.
BUNDLES_PER_PIPELINE = 300

_running: dict[str, "Stream"] = {}


class Stream:
    """One member's run. While `run` works, other threads may read `summary`, `commits` and `lag`."""

    def __init__(
        self, membership: Membership, corpus: str, settings: Settings, is_json: bool = False
    ) -> None:
        self.summary = Summary()
        self.commits = 0
        self._membership = membership
        self._corpus = corpus
        self._settings = settings
        self._json_fields = settings.read_options if is_json else None
        self._consumer: Consumer | None = None

    @property
    def lag(self) -> Lag:
        return self._consumer.lag if self._consumer else Lag()

    def run(self, is_asked_to_stop: Callable[[], bool] = lambda: False) -> Summary:
        """Store messages until idle or asked to stop, and then those in hand.

        A bus that cannot be joined raises `BusError` before the corpus is touched.
        """
        with joined(self._membership) as consumer, Writer(self._corpus) as writer:
            self._consumer, consumer.is_asked_to_stop = consumer, is_asked_to_stop
            writer.remember(self._settings.flags())
            self.summary.run_id = run_id_for(writer.snapshots.latest().manifest.number, writer.id)
            _running[self._membership.member_id] = self
            try:
                while not consumer.is_finished:
                    self._run_pipeline()
                    gc.collect()  # An ended pipeline is all cycles, too old for the frequent collections.
            finally:
                del _running[self._membership.member_id]
        return self.summary

    def _run_pipeline(self) -> None:
        # Beam takes seconds to load, and a wrong address should not wait for it.
        import apache_beam as beam
        from apache_beam.options.pipeline_options import PipelineOptions

        from bytecite.pipelines.stages import process
        from bytecite.transforms import WriteCorpus
        from bytecite.transforms.read_bus import BusSource

        source = BusSource(self._membership, self._json_fields, BUNDLES_PER_PIPELINE)
        with beam.Pipeline("FnApiRunner", PipelineOptions([], streaming=True)) as pipeline:
            batches = process(pipeline | source.read(), self._settings)
            commits = batches | WriteCorpus(self._corpus, per_bundle=True)
            _ = commits | beam.Map(_count_commit, self._membership.member_id)


def _count_commit(summary: Summary, member_id: str) -> None:
    """Beam copies what it is given, so the stream is found by its id."""
    stream = _running[member_id]
    stream.summary += summary
    stream.commits += 1
