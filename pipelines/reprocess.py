"""`bytecite reprocess`: stored sources under another recipe or method, and rejects tried again."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from bytecite.columns.arrow import strings
from bytecite.errors import Code
from bytecite.pipelines.batch import conclude, run_plan
from bytecite.pipelines.planning import plan_files
from bytecite.pipelines.running import Running
from bytecite.pipelines.settings import Settings
from bytecite.recipe import UTF8, Recipe
from bytecite.sources.files import SourceFile, describe, unreadable
from bytecite.sources.options import Selection
from bytecite.store import Summary, Writer
from bytecite.store.manifest import Part
from bytecite.store.part_writer import PartWriter
from bytecite.store.snapshot import Snapshot, among
from bytecite.store.staged import Wave

Flags = Mapping[str, Any]

_TASK_ROWS = 20_000
_LATER_STAGES = {"language", "candidates", "extract", "chunk_tokens", "chunk_overlap", "tokenizer"}


def reprocess(corpus: str, flags: Flags, selection: Selection, running: Running) -> Summary:
    """Rebuild each place's source, and take it through the graph.

    What `flags` leave out stays as it is: each source's own recipe, and the last run's later stages.
    """
    summary = Summary()
    with Writer(corpus) as writer:
        manifest = writer.snapshots.latest().manifest
        is_large = any(json.loads(definition).get("is_large") for definition in manifest.definitions.values())
        by_recipe = writer.snapshots.read(lambda now: _copy(writer, now, "sources", "recipe_id", selection))
        for recipe_id, parts in by_recipe.items():
            recipe = Recipe.parse(writer.snapshots.latest().manifest.definitions[recipe_id])
            own = {
                "format": recipe.format,
                "encoding": None if recipe.encoding == UTF8 else recipe.encoding,
                "clean": recipe.clean,
            }
            summary += _run_copies(
                writer, parts, Settings(**merged(manifest.flags | own | {"large": is_large}, flags)), running
            )
        writer.remember(
            Settings(
                **merged(manifest.flags, {name: flags[name] for name in flags.keys() & _LATER_STAGES})
            ).flags()
        )
        return conclude(writer, summary)


def retry_rejects(corpus: str, flags: Flags, selection: Selection, running: Running) -> Summary:
    """Read again each file that has a reject, and each quarantined message, with `flags` over their own."""
    summary = Summary()
    with Writer(corpus) as writer:
        last = writer.snapshots.latest().manifest.flags
        for own, uris in writer.snapshots.read(lambda now: _files_with_rejects(now, selection)).items():
            summary += _retry_files(writer, uris, Settings(**merged(last | json.loads(own), flags)), running)
        for parts in writer.snapshots.read(
            lambda now: _copy(writer, now, "quarantine", "offsets_in", selection)
        ).values():
            summary += _run_copies(writer, parts, Settings(**merged(last, flags)), running)
        return conclude(writer, summary)


def merged(earlier: Flags, flags: Flags) -> dict[str, Any]:
    dropped = {"candidates": ()} if flags.get("language") == "none" else {}
    return {**earlier, **dropped, **flags}


def _copy(
    writer: Writer, snapshot: Snapshot, table: str, column: str, selection: Selection
) -> dict[str, list[Part]]:
    """Stage the selected rows by the values of a column, since each wave's commit rewrites the table's parts."""
    filling: dict[str, PartWriter] = {}
    parts: dict[str, list[Part]] = {}

    def stage(value: str) -> None:
        parts.setdefault(value, []).append(filling.pop(value).stage(writer.objects, writer.id, durable=False))

    for rows in snapshot.scan(table):
        rows = _selected(rows, selection)
        for value in rows[column].unique().to_pylist():
            part = filling.get(value) or filling.setdefault(value, PartWriter(table))
            part.write(rows.filter(pc.equal(rows[column], value)))
            if part.rows >= _TASK_ROWS:
                stage(value)
    for value in list(filling):
        stage(value)
    return parts


def _selected(rows: pa.Table, selection: Selection) -> pa.Table:
    if not (selection.include or selection.exclude):
        return rows
    return rows.filter(
        among(rows["uri"], strings([*filter(selection.admits, rows["uri"].unique().to_pylist())]))
    )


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


def _files_with_rejects(snapshot: Snapshot, selection: Selection) -> dict[str, list[str]]:
    """By the flags, as JSON, that each was read with. Messages have no file to read."""
    rejects = _selected(snapshot.table("rejects", ["uri", "code"]), selection)
    uris = rejects["uri"].filter(pc.not_equal(rejects["code"], Code.ERASED.value)).unique().to_pylist()
    known = snapshot.by_uri("files", uris, ["uri", "settings_id"])
    ids = dict(zip(*(column.to_pylist() for column in known.columns), strict=True))
    unreadable_uris = rejects["uri"].filter(pc.equal(rejects["code"], Code.UNREADABLE.value)).to_pylist()
    by_id: dict[str | None, list[str]] = {}
    for uri in sorted({*ids, *unreadable_uris}):
        by_id.setdefault(ids.get(uri), []).append(uri)
    by_flags: dict[str, list[str]] = {}
    for id, alike in by_id.items():
        own = json.loads(snapshot.manifest.definitions[id])["flags"] if id else {}
        by_flags.setdefault(json.dumps(own), []).extend(alike)
    return by_flags


def _retry_files(writer: Writer, uris: Iterable[str], settings: Settings, running: Running) -> Summary:
    files: list[SourceFile] = []
    failures = []
    for uri in uris:
        try:
            files.append(describe(uri))
        except OSError as error:
            failures.append((uri, unreadable(error)))
    plan = writer.snapshots.read(lambda snapshot: plan_files(snapshot, files, settings, force=True))
    return run_plan(writer, plan, failures, settings, running)
