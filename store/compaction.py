"""Merging small parts, so that their number follows a corpus's size and not its age."""

import functools
import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING

from bytecite.store.edit import GROUP_BYTES, GROUP_ROWS, Edit, new_group
from bytecite.store.errors import Missing
from bytecite.store.manifest import Group, Manifest

if TYPE_CHECKING:
    from bytecite.store.writer import Writer

_MERGED_AT_ONCE = 12
_RUNS_MERGED_AT_ONCE = 8
_MOST_RUN_ENTRIES = 1 << 24
_SMALL_FRACTION = 4
_GROWTH = 2


def merge_small_parts(writer: "Writer", thoroughly: bool = False) -> int:
    """Merge where small groups have piled up, or all that can be. Return how many groups were replaced.

    The rows are written outside the commit, so that other commits do not wait for them.
    """
    merged = 0
    while True:
        base = writer.snapshots.latest()
        merges = _choose(base.manifest, thoroughly)
        if not merges:
            return merged
        draft = Edit(base, writer.id)
        try:
            for groups in merges:
                _merge(draft, groups)
            draft.seal()
        except Missing:
            if writer.snapshots.latest().manifest.number == base.manifest.number:
                raise
        else:
            merged += writer.commit(functools.partial(_adopt, draft))[0]
        writer.discard(draft.written)


def _merge(draft: Edit, groups: list[Group]) -> None:
    if groups[0].kind != "index":
        draft.rewrite(groups)
        return
    run = draft.stage(
        "index", draft.base.index.merged(draft.base.manifest, [group.parts["index"] for group in groups])
    )
    for group in groups:
        draft.remove(group)
    if run.rows:
        merged = new_group([run])
        draft.manifest.groups[merged.id] = merged


def _adopt(draft: Edit, edit: Edit) -> int:
    """Carry a draft's changes over to a later commit, if that has touched none of the merged groups."""
    before, after, now = draft.base.manifest.groups, draft.manifest.groups, edit.manifest.groups
    replaced = before.keys() - after.keys()
    if any(now.get(id) != before[id] for id in replaced):
        return 0
    for id in replaced:
        del now[id]
    now |= {id: group for id, group in after.items() if id not in before}
    return len(replaced)


def _choose(manifest: Manifest, thoroughly: bool) -> list[list[Group]]:
    """At most one merge for each kind of group."""
    by_kind: dict[str, list[Group]] = {}
    for group in sorted(manifest.groups.values(), key=_fullness):
        if group.rows and _fullness(group) <= 1 / _SMALL_FRACTION:
            by_kind.setdefault(group.kind, []).append(group)
    merges = []
    for kind, small in by_kind.items():
        enough = 2 if thoroughly else _RUNS_MERGED_AT_ONCE if kind == "index" else _MERGED_AT_ONCE
        if due := [tier for tier in ([small] if thoroughly else _tiers(small)) if len(tier) >= enough]:
            totals = itertools.accumulate(map(_fullness, due[0]))
            merges.append([group for group, total in zip(due[0], totals, strict=True) if total <= 1])
    return merges


def _tiers(groups: list[Group]) -> Iterator[list[Group]]:
    """Cut before each group that dwarfs those before it, so that a row is rewritten only a few times."""
    tier: list[Group] = []
    total = 0.0
    for group in groups:
        if tier and _fullness(group) > _GROWTH * total:
            yield tier
            tier, total = [], 0.0
        tier.append(group)
        total += _fullness(group)
    yield tier


def _fullness(group: Group) -> float:
    """Its share of the most that a group may hold. A part is built in memory, so this bounds a merge's."""
    if group.kind == "index":
        return group.rows / _MOST_RUN_ENTRIES
    return max(group.raw_size / GROUP_BYTES, group.rows / GROUP_ROWS)
