"""Merging small parts, so that their number follows a corpus's size and not its age."""

from typing import TYPE_CHECKING

from bytecite.store.edit import GROUP_BYTES, GROUP_ROWS, Edit, new_group
from bytecite.store.errors import Missing
from bytecite.store.manifest import Group, Manifest

if TYPE_CHECKING:
    from bytecite.store.writer import Writer

_TOLERATED = 12
_TOLERATED_RUNS = 6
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
            merged += writer.commit(lambda edit, draft=draft: _adopt(draft, edit))[0]  # type: ignore[misc]
        writer.discard(draft)  # a committed part has left staging by now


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
    for group in sorted(manifest.groups.values(), key=lambda group: group.raw_size):
        if group.rows and (group.kind == "index" or _fits([group] * _SMALL_FRACTION)):
            by_kind.setdefault(group.kind, []).append(group)
    merges = []
    for kind, small in by_kind.items():
        if len(small) > (1 if thoroughly else _TOLERATED_RUNS if kind == "index" else _TOLERATED):
            merges.append(_smallest(small, thoroughly))
    return merges


def _smallest(groups: list[Group], thoroughly: bool) -> list[Group]:
    """Take no group that dwarfs those before it, so that each row is rewritten only a few times."""
    chosen = groups[:2]
    for group in groups[2:]:
        is_in_proportion = thoroughly or group.raw_size <= _GROWTH * sum(other.raw_size for other in chosen)
        if not is_in_proportion or not (group.kind == "index" or _fits([*chosen, group])):
            break
        chosen.append(group)
    return chosen


def _fits(groups: list[Group]) -> bool:
    return (
        sum(group.raw_size for group in groups) <= GROUP_BYTES
        and sum(group.rows for group in groups) <= GROUP_ROWS
    )
