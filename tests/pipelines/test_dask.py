"""The same graph on a Dask scheduler, with worker processes on loopback."""

import json
import os
from contextlib import ExitStack, contextmanager
from unittest import mock

import apache_beam as beam
import distributed
import pytest
from apache_beam.options.pipeline_options import PipelineOptions

from bytecite.schemas.tables import PUBLIC_TABLES
from bytecite.store import Corpus
from bytecite.transforms import (
    DecodeStrict,
    ExtractStructure,
    NormalizeWithMap,
    ReadSources,
    TagLanguages,
    WriteCorpus,
)
from tests.command import run
from tests.needs import FIXTURES
from tests.pipelines.forked import Forked
from tests.sources.buses.servers import texts, wait_until

TASKS = 8
PARTS_PER_TASK = 5


class Cluster:
    """A scheduler in this process. A worker that is killed stays dead."""

    def __init__(self, scheduler, exits, folder):
        self._scheduler, self._exits, self._folder = scheduler, exits, folder
        self._workers = {}
        self.options = ["--runner=DaskRunner", f"--dask_client_address={scheduler.address}"]

    def grow_to(self, count):
        flags = [self._scheduler.address, "--host=127.0.0.1", "--nthreads=1", "--no-nanny", "--no-dashboard"]
        flags += ["--dashboard-address=127.0.0.1:0", f"--local-directory={self._folder}"]
        while len(alive := [name for name, each in self._workers.items() if each.is_running()]) < count:
            name = f"worker{len(self._workers)}"
            worker = Forked(*flags, "--name", name, program="distributed.cli.dask_worker:main")
            self._workers[name] = self._exits.enter_context(worker)
        wait_until(lambda: set(alive) == set(self._scheduler.aliases))

    @contextmanager
    def losing_a_worker(self, corpus):
        """Once some parts are staged, kill the worker that has just finished a task."""
        killed, cluster = [], self

        class Killer(distributed.SchedulerPlugin):
            def transition(self, key, start, finish, *args, worker=None, **details):
                staged = list(corpus.glob("_staging/*/*.staged"))
                if finish == "memory" and not killed and len(staged) >= PARTS_PER_TASK:
                    killed.append(cluster._scheduler.workers[worker].name)
                    cluster._workers[killed[0]].kill()

        self._scheduler.add_plugin(Killer(), name="killer")
        try:
            yield
        finally:
            self._scheduler.remove_plugin("killer")
        assert killed


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    settings = {"n_workers": 0, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(**settings) as local, ExitStack() as exits:
        # A worker would call a dead one for 30 seconds.
        exits.enter_context(mock.patch.dict(os.environ, DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT="3s"))
        yield Cluster(local.scheduler, exits, tmp_path_factory.mktemp("dask"))


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """The demo's formats and its reject, and record files that share half of their texts."""
    folder = tmp_path_factory.mktemp("inputs")
    for number in range(TASKS):
        lines = [json.dumps({"text": text.decode()}) for text in texts(200, first=100 * number)]
        (folder / f"{number}.jsonl").write_text("\n".join([*lines, "not JSON"]))
    return [folder, FIXTURES / "demo"]


@pytest.fixture(scope="module")
def local(inputs, tmp_path_factory):
    corpus = tmp_path_factory.mktemp("local")
    return run("ingest", *inputs, "--to", corpus, "--json").json, tables_of(corpus)


def tables_of(corpus):
    tables = {name: Corpus.open(str(corpus)).table(name) for name in PUBLIC_TABLES}
    return {name: sorted(map(str, table.to_pylist())) for name, table in tables.items()}


def test_a_run_that_loses_a_worker_gives_the_tables_of_a_local_run(cluster, inputs, local, tmp_path):
    cluster.grow_to(2)
    with cluster.losing_a_worker(tmp_path):
        ended = run("ingest", *inputs, "--to", tmp_path, "--workers", TASKS, "--json", "--", *cluster.options)
    summary, tables = local
    assert ended.json | {"run_id": summary["run_id"]} == summary
    assert tables_of(tmp_path) == tables
    assert not list(tmp_path.rglob("*.staged"))
    run("verify", tmp_path)


def test_a_users_pipeline_commits_parts_whose_worker_has_died(cluster, inputs, local, tmp_path):
    cluster.grow_to(2)
    options = PipelineOptions([*cluster.options[1:], "--dask_partition_size=1"])
    pipeline = beam.Pipeline("apache_beam.runners.dask.dask_runner.DaskRunner", options)
    batches = pipeline | ReadSources(inputs) | DecodeStrict() | NormalizeWithMap() | ExtractStructure()
    _ = batches | TagLanguages() | WriteCorpus(tmp_path)
    with cluster.losing_a_worker(tmp_path):
        result = pipeline.run()
        with result.client:
            result.wait_until_finish()
    written, (_, expected) = tables_of(tmp_path), local
    assert len(written.pop("sources")) == len(expected["sources"])  # only the command takes fingerprints
    assert written == {name: expected[name] for name in written}


def test_a_runner_that_does_not_exist_is_wrong_usage(inputs, tmp_path):
    assert "Typo" in run("ingest", *inputs, "--to", tmp_path, "--", "--runner=Typo", status=2).err
