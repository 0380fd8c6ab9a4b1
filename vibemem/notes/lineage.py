"""Which of a note's revisions are in effect, which is shown, and which only propose a change.

It goes by the revisions alone, so that every machine gives the same answer.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from vibemem.notes.revisions import Revision, ids

_BESIDE_CONTENT = ("deleted", "restored", "stale")


class ProposedChange(NamedTuple):
    revision: Revision
    changes: dict[str, Any]
    """The fields that it would change. None, if it proposes to delete, restore or demote the note."""


def is_users(history: Iterable[Revision]) -> bool:
    """Whether the user wrote the note, approved it, or imported it from another tool."""
    return any(
        each.content.author.kind == "person"
        or each.editor.kind == "import"
        or (each.editor.kind == "person" and each.content.state == "active")
        for each in history
        if not each.proposed and not each.foreign
    )


def in_effect(history: Sequence[Revision]) -> list[Revision]:
    """All but what others would do to the user's note. Some of it may have been built on since."""
    guarded = is_users(history)
    return [each for each in history if not each.proposed and not (each.foreign and guarded)] or list(history)


def heads(history: Sequence[Revision]) -> list[Revision]:
    """The revisions in effect that nothing builds on, as they are shown. The first is the note's current one."""
    by_id, effective = _by_id(history), in_effect(history)
    built_on = _ancestors(effective, by_id)
    tips = [revision for revision in effective if revision.id not in built_on]
    tips.sort(key=lambda tip: (not _is_echo(tip, by_id), tip.time, tip.id), reverse=True)
    return [tip.as_shown() for tip in tips]


def clashes(history: Sequence[Revision]) -> list[Revision]:
    """The heads that say something other than the one shown."""
    by_id = _by_id(history)
    shown, *others = heads(history)
    return [head for head in others if shown.content.differences(head.content) and not _is_echo(by_id[head.id], by_id)]


def proposals(history: Sequence[Revision], *, deleted: bool) -> list[ProposedChange]:
    """What waits for the user, oldest first. A revision of the user's answers one by naming it as a parent."""
    by_id, effective = _by_id(history), in_effect(history)
    settled = _ancestors(effective, by_id).union(ids(effective))
    # What was only proposed in someone else's file is theirs to decide.
    pending = [each for each in history if each.id not in settled and not (each.foreign and each.proposed)]
    overtaken = _ancestors(pending, by_id)
    current, found = heads(history)[0].content, []
    for revision in pending:
        if (revision.foreign and revision.id in overtaken) or deleted != _is_restore(revision):
            continue
        known = _ancestors([revision], by_id) & settled
        base = next((each.content for each in reversed(history) if each.id in known), current)
        changes = current.differences(current._replace(**base.differences(revision.content)))
        if changes or (revision.proposed and revision.action in _BESIDE_CONTENT):
            found.append(ProposedChange(revision.as_shown(), changes))
    return found


def _is_restore(revision: Revision) -> bool:
    return revision.proposed and revision.action == "restored"


def _by_id(history: Iterable[Revision]) -> dict[str, Revision]:
    return {revision.id: revision for revision in history}


def _ancestors(revisions: Iterable[Revision], by_id: dict[str, Revision]) -> set[str]:
    found: set[str] = set()
    waiting = [parent for revision in revisions for parent in revision.parents]
    while waiting:
        if (id := waiting.pop()) not in found:
            found.add(id)
            waiting += by_id[id].parents if id in by_id else ()
    return found


def _is_echo(revision: Revision, by_id: dict[str, Revision]) -> bool:
    """It repeats its parent: it turns a proposal down, or the note arrived as a file first and by sync later."""
    has_one_parent = len(revision.parents) == 1 or (revision.parents and revision.action == "declined")
    parent = by_id.get(revision.parents[0]) if has_one_parent else None
    return parent is not None and not parent.content.differences(revision.content)
