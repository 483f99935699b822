"""`bytecite ingest`: list the inputs, and take what has changed through the graph, a wave at a time."""

import functools
import itertools
from collections.abc import Sequence

from bytecite.errors import Code, IngestError
from bytecite.pipelines.planning import Plan, plan_files
from bytecite.pipelines.running import Running
from bytecite.pipelines.settings import Settings
from bytecite.sources.listing import Listing, list_inputs
from bytecite.sources.options import Selection
from bytecite.sources.tasks import TASK_BYTES, cost_of, share_out
from bytecite.sources.uris import uri_of
from bytecite.store import CorpusError, Summary, Writer
from bytecite.store.compaction import merge_small_parts
from bytecite.store.snapshot import Snapshot
from bytecite.store.staged import Staged, Wave
from bytecite.store.summary import run_id_for
from bytecite.store.unlisting import failed_uris, forget_failures


def ingest(
    inputs: Sequence[str],
    corpus: str,
    settings: Settings,
    selection: Selection,
    running: Running,
    sync: bool = False,
) -> Summary:
    """Bring a corpus up to date with its inputs. With `sync`, also retire the files that have gone."""
    listing = list_inputs(inputs, selection, corpus)
    _check_outside(inputs, corpus)
    if sync:
        _check_can_sync(listing)
    with Writer(corpus) as writer:
        writer.remember(settings.flags())
        plan = writer.snapshots.read(lambda snapshot: plan_files(snapshot, listing.files, settings))
        summary = Summary(skipped=listing.skipped)
        summary += run_plan(writer, plan, listing.failures, settings, running)
        if not running.is_over_limit(summary):
            _forget_failures(writer, listing, plan)
            summary += _retire_gone(writer, listing) if sync else Summary()
        return conclude(writer, summary)


def run_plan(
    writer: Writer, plan: Plan, failures: list[tuple[str, IngestError]], settings: Settings, running: Running
) -> Summary:
    summary = Summary()
    if plan.files or failures:
        from bytecite.pipelines.waves import stage_wave
        from bytecite.store.committing import commit_staged
        from bytecite.transforms.read_sources import ReadTasks

        running.on_plan(plan.cost)
        began_after = writer.snapshots.latest().manifest.number
        for pieces in plan.waves(running):
            count = running.workers if running.is_local else -(-sum(map(cost_of, pieces)) // TASK_BYTES)
            tasks = share_out(pieces, failures, max(count, running.workers))
            failures = []  # only the first wave reports them
            staged = stage_wave(writer, ReadTasks(tasks, settings.read_options), settings, running)
            wave = Wave(plan.readings(pieces), definitions=plan.definitions, began_after=began_after)
            summary += (outcome := commit_staged(writer, staged, wave))
            if pieces and outcome.rejects[Code.UNREADABLE]:
                writer.snapshots.read(functools.partial(plan.abandon_if_lost, pieces[-1]))
            if running.is_over_limit(summary):
                break
    return summary + Summary(sources=plan.unchanged, unchanged=plan.unchanged)


def conclude(writer: Writer, summary: Summary) -> Summary:
    """Merge what has piled up, and give the run its id if it made no commit."""
    merge_small_parts(writer)
    summary.run_id = summary.run_id or run_id_for(writer.snapshots.latest().manifest.number, writer.id)
    return summary


def _check_outside(inputs: Sequence[str], corpus: str) -> None:
    for name in inputs:
        if (uri_of(name) + "/").startswith(uri_of(corpus).rstrip("/") + "/"):
            raise CorpusError(f"The input {name} lies in the corpus. Give --to a folder of its own.")


def _check_can_sync(listing: Listing) -> None:
    if listing.failures:
        cause = f"{listing.failures[0][0]} could not be listed"
    elif listing.empty_inputs:
        cause = f"{listing.empty_inputs[0]} has no files, as an unmounted disk would"
    else:
        return
    raise CorpusError(f"--sync refuses to run, since {cause}. Nothing was changed.")


def _forget_failures(writer: Writer, listing: Listing, plan: Plan) -> None:
    """For folders, and files that are unchanged or gone. A file that is read replaces its own rows."""
    if failed := writer.snapshots.read(failed_uris):
        unchanged = {file.uri for file in listing.files} - plan.settings_ids.keys()
        if settled := [uri for uri in failed if uri in unchanged or listing.is_settled(uri)]:
            writer.commit(lambda edit: forget_failures(edit, settled))


def _retire_gone(writer: Writer, listing: Listing) -> Summary:
    def gone_from(snapshot: Snapshot) -> list[str]:
        scans = (snapshot.scan(table, ["uri"]) for table in ("files", "sources", "rejects"))
        uris = {uri for rows in itertools.chain(*scans) for uri in rows["uri"].unique().to_pylist()}
        return sorted(filter(listing.has_gone, uris))

    if not (gone := writer.snapshots.read(gone_from)):
        return Summary()
    from bytecite.store.committing import commit_staged

    return commit_staged(writer, Staged(), Wave(gone=gone))
