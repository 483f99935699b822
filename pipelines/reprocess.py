"""`bytecite reprocess`: stored sources under another recipe or method, and rejects tried again."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bytecite.columns.arrow import labels_from_arrow, labels_to_arrow, numbers_to_arrow, strings
from bytecite.errors import Code, IngestError
from bytecite.identity import id_of
from bytecite.pipelines.batch import conclude, run_plan
from bytecite.pipelines.planning import plan_files
from bytecite.pipelines.remembered import Flags, Remembered, amendment, by_first_column
from bytecite.pipelines.running import Running
from bytecite.pipelines.settings import LATER_STAGE_FLAGS, Settings
from bytecite.recipe import UTF8, Recipe
from bytecite.schemas.tables import with_values
from bytecite.sources.files import SourceFile, describe, unreadable
from bytecite.sources.options import Selection
from bytecite.store import Summary, Writer
from bytecite.store.edit import Edit
from bytecite.store.manifest import Part
from bytecite.store.part_writer import PartWriter
from bytecite.store.snapshot import Snapshot, among, joined
from bytecite.store.staged import Wave
from bytecite.store.unlisting import is_failure

Sorted = Iterator[tuple[Settings, pa.Table]]
"""Rows of places, each lot with the settings to run it under."""

_TASK_ROWS = 20_000


def reprocess(corpus: str, flags: Flags, selection: Selection, running: Running) -> Summary:
    """Rebuild each place's source, and take it through the graph. What `flags` leave out stays as it is."""
    with Writer(corpus) as writer:
        later_stages = {name: flags[name] for name in flags.keys() & LATER_STAGE_FLAGS}
        last = Settings.amended(writer.snapshots.latest().manifest.flags, later_stages)
        summary = _run_stored(writer, "sources", lambda now: _places(now, flags, selection), running)
        writer.commit(lambda edit: _amend_files(edit, flags, selection))
        if not selection.is_narrowed:
            writer.remember(last.flags())
        return conclude(writer, summary)


def retry_rejects(corpus: str, flags: Flags, selection: Selection, running: Running) -> Summary:
    """Read again each file that has a reject, and each quarantined message, with `flags` over their own."""
    summary = Summary()
    with Writer(corpus) as writer:
        for settings, uris in writer.snapshots.read(lambda now: _with_rejects(now, flags, selection)).items():
            summary += _retry_files(writer, uris, settings, running)
        summary += _run_stored(writer, "quarantine", lambda now: _messages(now, flags, selection), running)
        return conclude(writer, summary)


def _places(snapshot: Snapshot, flags: Flags, selection: Selection) -> Sorted:
    remembered, definitions = Remembered(snapshot), snapshot.manifest.definitions

    @functools.cache
    def settings_of(recipe_id: str, settings_id: str) -> Settings:
        recipe, own = Recipe.parse(definitions[recipe_id]), remembered.flags(settings_id)
        kept: dict[str, Any] = {name: own[name] for name in own.keys() & LATER_STAGE_FLAGS}
        kept |= {"format": recipe.format, "clean": recipe.clean}
        kept["encoding"] = None if recipe.encoding == UTF8 else recipe.encoding
        kept["large"] = own["large"] if settings_id else remembered.has_large_policy()
        return Settings.amended(kept, flags)

    for rows in snapshot.scan("sources"):
        rows = _selected(rows, selection)
        uris, picks = labels_from_arrow(rows["uri"])
        files = by_first_column(snapshot.by_uri("files", uris, ["uri", "settings_id"]))
        rows = with_values(rows, settings_id=labels_to_arrow([files.get(uri, "") for uri in uris], picks))
        kinds, picks = labels_from_arrow(joined(rows, ["recipe_id", "settings_id"]))
        for pick, kind in enumerate(kinds):
            alike = rows.filter(numbers_to_arrow(picks == pick)).drop_columns("settings_id")
            yield settings_of(*kind.split("\0")), alike


def _messages(snapshot: Snapshot, flags: Flags, selection: Selection) -> Sorted:
    for rows in snapshot.scan("quarantine"):
        if len(rows := _selected(rows, selection)):
            yield Settings.amended(snapshot.manifest.flags, flags), rows


def _selected(rows: pa.Table, selection: Selection) -> pa.Table:
    return rows.filter(_is_selected(rows, selection)) if selection.is_narrowed else rows


def _is_selected(rows: pa.Table, selection: Selection) -> pa.Array:
    uris, picks = labels_from_arrow(rows["uri"])
    return numbers_to_arrow(np.fromiter(map(selection.admits, uris), np.bool_)[picks])


def _run_stored(
    writer: Writer, table: str, rows_of: Callable[[Snapshot], Sorted], running: Running
) -> Summary:
    def copy(snapshot: Snapshot) -> dict[Settings, list[Part]]:
        share = -(-sum(part.rows for part in snapshot.manifest.parts(table)) // running.workers)
        return _copy(writer, table, rows_of(snapshot), min(share, _TASK_ROWS))

    summary = Summary()
    for settings, parts in writer.snapshots.read(copy).items():
        summary += _run_copies(writer, parts, settings, running)
    return summary


def _copy(writer: Writer, table: str, lots: Sorted, task_rows: int) -> dict[Settings, list[Part]]:
    """Stage the rows as tasks, since each wave's commit rewrites the table's own parts."""
    filling: dict[Settings, PartWriter] = defaultdict(lambda: PartWriter(table))
    parts: dict[Settings, list[Part]] = defaultdict(list)

    def stage(settings: Settings) -> None:
        parts[settings].append(filling.pop(settings).stage(writer.objects, writer.id, durable=False))

    for settings, rows in lots:
        while len(rows):
            room = task_rows - filling[settings].rows
            filling[settings].write(rows.slice(0, room))
            if len(rows) >= room:
                stage(settings)
            rows = rows.slice(min(room, len(rows)))
    for settings in list(filling):
        stage(settings)
    return parts


def _run_copies(writer: Writer, parts: list[Part], settings: Settings, running: Running) -> Summary:
    from bytecite.pipelines.waves import stage_wave
    from bytecite.store.committing import commit_staged
    from bytecite.transforms.read_stored import ReadStored

    summary, stride = Summary(), running.workers if running.is_local else len(parts)
    for first in range(0, len(parts), stride):
        source = ReadStored(writer.objects.url, parts[first : first + stride], settings.read_options)
        staged = stage_wave(writer, source, settings, running)
        summary += commit_staged(writer, staged, Wave(redirects=parts[0].table == "sources"))
    for part in parts:
        writer.objects.delete(part.staged_path)
    return summary


def _amend_files(edit: Edit, flags: Flags, selection: Selection) -> None:
    """Record the flags that the selected files' rows now have, for the next `reprocess` to start from."""
    remembered = Remembered(edit.base)

    @functools.cache
    def amended_id(settings_id: str) -> str:
        before = remembered.flags(settings_id)
        after = Settings.amended(before, flags).flags()
        if after == Settings(**before).flags():
            return settings_id
        definition = amendment(remembered.read_with(settings_id), after)
        edit.manifest.definitions[id_of(definition)] = definition
        return id_of(definition)

    def new_ids(files: pa.Table) -> pa.Array:
        is_selected = _is_selected(files, selection)
        ids, picks = labels_from_arrow(pc.if_else(is_selected, files["settings_id"], None))
        amended = labels_to_arrow([amended_id(id) if id else "" for id in ids], picks)
        return pc.if_else(is_selected, amended, files["settings_id"])

    for group in edit.base.manifest.groups_with("files"):
        files = edit.base.open(group.parts["files"]).read(["uri", "settings_id"])
        if not new_ids(files).equals(files["settings_id"]):
            edit.rewrite([group], lambda rows: with_values(rows, settings_id=new_ids(rows)))


def _with_rejects(snapshot: Snapshot, flags: Flags, selection: Selection) -> dict[Settings, list[str]]:
    """The files that have rejects, by the settings to read them with. Messages have no file to read."""
    rejects = _selected(snapshot.table("rejects", ["uri", "code"]), selection)
    uris = rejects["uri"].filter(pc.invert(among(rejects["code"], strings([Code.ERASED])))).unique()
    files = by_first_column(snapshot.by_uri("files", uris.to_pylist(), ["uri", "settings_id"]))
    failed = rejects["uri"].filter(is_failure(rejects)).to_pylist()
    never_read = [uri for uri in failed if uri not in files and isinstance(_look_up(uri), SourceFile)]
    remembered = Remembered(snapshot)

    @functools.cache
    def settings_of(settings_id: str | None) -> Settings:
        own = remembered.flags(settings_id)
        if settings_id:  # an encoding that an earlier retry tried in vain is no default
            own["encoding"] = remembered.flags(remembered.read_with(settings_id)).get("encoding")
        return Settings.amended(own, flags)

    by_settings: dict[Settings, list[str]] = defaultdict(list)
    for uri in sorted([*files, *never_read]):
        by_settings[settings_of(files.get(uri))].append(uri)
    return by_settings


def _retry_files(writer: Writer, uris: Iterable[str], settings: Settings, running: Running) -> Summary:
    found = {uri: _look_up(uri) for uri in uris}
    files = [file for file in found.values() if isinstance(file, SourceFile)]
    failures = [(uri, error) for uri, error in found.items() if isinstance(error, IngestError)]
    plan = writer.snapshots.read(lambda snapshot: plan_files(snapshot, files, settings, retry=True))
    return run_plan(writer, plan, failures, settings, running)


def _look_up(uri: str) -> SourceFile | IngestError:
    try:
        return describe(uri)
    except OSError as error:
        return unreadable(error)
