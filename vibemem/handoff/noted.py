"""What the notes have to say in a briefing, and about a file."""

from collections.abc import Sequence
from typing import NamedTuple

from vibemem.base.times import to_local
from vibemem.config import Settings
from vibemem.history.repository import Repository
from vibemem.notes import reading
from vibemem.notes.context import NoteContext
from vibemem.notes.models import Author, Note
from vibemem.projects import ALL
from vibemem.render.sections import Section, listing, shortened
from vibemem.store.database import Database

_MOST_BRIEFED = 30  # about as many one-line notes as the usual budget has room for
_MOST_DUE = 10
_MOST_CITING = 10


class _Group(NamedTuple):
    heading: str
    weight: float
    """Against about 20 for the last session."""
    bytes_each: int


_PREFERENCES = _Group("The user's preferences:", 16, 500)
_PINS = _Group("Pinned notes:", 12, 500)
_DUE = _Group("Todos that are due:", 4, 240)
_OTHERS = _Group("Notes, strongest first:", 10, 240)


def for_briefing(db: Database, settings: Settings, repository: Repository) -> tuple[list[Section], list[Note]]:
    """The sections, and the notes that they will show as far as there is room."""
    context, project = _view(db, settings, repository)
    best, due = reading.briefing(context, _MOST_BRIEFED, project), reading.due(context, _MOST_DUE, project)
    groups: dict[_Group, list[Note]] = {_PREFERENCES: [], _PINS: [], _DUE: [], _OTHERS: []}
    for note in {note.id: note for note in (*due, *best)}.values():
        groups[_group_of(note, due)].append(note)
    may_go_on = {_group_of(note, ()) for note in best[_MOST_BRIEFED - 1 :]} | {_DUE for _ in due[_MOST_DUE - 1 :]}
    sections = []
    for group, notes in groups.items():
        entries = [f"{heading_of(note)}{_place(note) if project == ALL else ''}: {note.text}" for note in notes]
        sections.append(listing(group.heading, entries, group.weight, group.bytes_each, partial=group in may_go_on))
    return sections, [note for notes in groups.values() for note in notes]


def citing(db: Database, settings: Settings, repository: Repository, path: str) -> list[Note]:
    context, project = _view(db, settings, repository)
    return reading.newest(context, {"project": project, "file": path}, _MOST_CITING)


def heading_of(note: Note) -> str:
    """Its id, and all that a reader needs in order to judge it: whose word it is, of when and for where."""
    facts = (
        f"note={note.id[:8]} {'' if note.project else 'global '}{note.kind}",
        f"due {note.due}" if note.due else "",
        f"by {whose(note.author)} {to_local(note.updated):%Y-%m-%d}",
    )
    return " ".join(filter(None, facts))


def whose(author: Author) -> str:
    """An agent chooses its own name, so the name alone could pass for the user."""
    name = shortened(author.name or "", 24)
    return "the user" if author.kind == "person" else f"{author.kind} {name}".strip()


def _place(note: Note) -> str:
    return f" in {shortened(note.project, 40)}" if note.project else ""


def _group_of(note: Note, due: Sequence[Note]) -> _Group:
    if note.kind == "preference":
        return _PREFERENCES
    return _PINS if note.pinned else _DUE if any(note.id == todo.id for todo in due) else _OTHERS


def _view(db: Database, settings: Settings, repository: Repository) -> tuple[NoteContext, str | None]:
    """And the project's name, where no folder was given."""
    name = ALL if repository.is_no_project else None if repository.folder else repository.name
    return NoteContext(db, settings, repository.folder), name
