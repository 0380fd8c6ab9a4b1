"""A note's revisions, each told as what it changed."""

from collections.abc import Sequence
from difflib import unified_diff
from typing import Any

from vibemem.base import times
from vibemem.base.errors import NotFoundError
from vibemem.base.times import to_datetime
from vibemem.notes import lineage, revisions
from vibemem.notes.content import Content, FileCitation, MessageCitation, Project
from vibemem.notes.results import NoteRevision
from vibemem.notes.revisions import Revision
from vibemem.notes.sql import rows
from vibemem.store.database import Database


def of_note(db: Database, id: str) -> list[NoteRevision]:
    """Newest first."""
    stored = revisions.of_note(db, id)
    history, effective = [each.as_shown() for each in stored], set(revisions.ids(lineage.in_effect(stored)))
    row = rows.get(db, id)
    contents = {revision.id: revision.content for revision in history}
    told = []
    for revision in reversed(history):
        content = revision.content
        before = next((contents[parent] for parent in revision.parents if parent in contents), None)
        told.append(
            NoteRevision(
                revision=revision.id,
                parents=revision.parents,
                time=to_datetime(revision.time),
                author=revision.editor,
                action=revision.action,
                source=revision.source,
                kind=content.kind,
                state=content.state,
                text=content.text,
                changes=changes(before, content) if before else [],
                diff=diff(before.text if before else "", content.text),
                current=revision.id == row.revision,
                clashing=revision.id in row.clashes,
                redacted=not revision.salt,
                proposed=revision.id not in effective,
            )
        )
    return told


def pick(history: Sequence[Revision], prefix: str) -> Revision:
    found = [revision for revision in history if revision.id.startswith(prefix.strip().lower())]
    if len(found) != 1:
        raise NotFoundError(
            f"{'Several revisions of this note start' if found else 'No revision of this note starts'} with "
            f"{prefix[:40]!r}. `vibemem note history {history[0].note[:8]}` lists them."
        )
    return found[0].as_shown()


def diff(before: str, after: str) -> str:
    return "\n".join(list(unified_diff(before.splitlines(), after.splitlines(), lineterm=""))[2:])


def changes(before: Content, after: Content) -> list[str]:
    """What differs apart from the text."""
    return [
        f"{name.replace('_', ' ')}: {_change(name, getattr(before, name), value)}"
        for name, value in before.differences(after).items()
        if name != "text"
    ]


def _change(name: str, before: Any, after: Any) -> str:
    if type(after) is not tuple:  # a project is a named tuple, and one value
        return f"{_told(name, before)} → {_told(name, after)}"
    added = [_told(name, item) for item in after if item not in before]
    removed = [_told(name, item) for item in before if item not in after]
    entries = {
        "added": [item for item in added if item not in removed],
        "removed": [item for item in removed if item not in added],
        "renewed": [item for item in added if item in removed],  # the same lines, cited as they are now
    }
    return "; ".join(f"{verb} {', '.join(items)}" for verb, items in entries.items() if items) or "reordered"


def _told(name: str, value: Any) -> str:
    match value:
        case Project():
            return value.name
        case FileCitation():
            return value.place
        case MessageCitation():
            return f"{value.session}:{value.position}"
        case bool():
            return "yes" if value else "no"
        case int():
            return times.local_time(to_datetime(value))
        case None:
            return "global" if name == "project" else "none"
    return str(value)
