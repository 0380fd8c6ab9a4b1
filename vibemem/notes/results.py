"""The other things that the notes answer with. The field names are those of the JSON output."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, TypeAlias

from vibemem.notes.models import Author, Note, NoteKind, NoteState
from vibemem.text.phrases import counted

Outcome: TypeAlias = Literal["added", "repeat", "changed", "unchanged", "proposed"]


@dataclass(frozen=True)
class SavedNote(Note):
    outcome: Outcome
    """With `repeat`, this is the note that already said the same, and nothing was written.

    With `proposed`, this is the user's note as it still is, and the change waits for their review.
    """
    proposed_kind: NoteKind | None = None
    """For a new note that was given no kind, and so is a fact: what its wording suggests instead."""


@dataclass(frozen=True)
class NoteRevision:
    revision: str
    parents: tuple[str, ...]
    time: datetime
    author: Author
    """Who made this change."""
    action: str
    source: str | None
    """The file that it was imported from."""
    kind: NoteKind
    state: NoteState
    text: str
    changes: list[str]
    """What differs from its first parent apart from the text, such as `kind: fact → decision`."""
    diff: str
    """The text against its first parent's, as the hunks of a unified diff."""
    current: bool
    clashing: bool
    redacted: bool
    proposed: bool
    """It only proposed a change."""


@dataclass(frozen=True)
class NoteLinks:
    links: list[Note]
    backlinks: list[Note]
    missing: list[str]
    """Links that name no note."""


@dataclass(frozen=True)
class NoteChange:
    id: str
    action: str
    time: datetime
    author: Author | None
    """None if it came from another machine."""
    note: Note | None
    """As it is now. None if it has been forgotten."""


@dataclass(frozen=True)
class NoteChanges:
    changes: list[NoteChange]
    cursor: int
    """Pass this to read on."""
    more: bool


@dataclass(frozen=True)
class NoteDeletion:
    notes: list[str]
    """The ids affected: the one named, and any that said the same."""
    purged: bool = False
    still_held: list[str] = field(default_factory=list)
    """After a purge, sentences that name what still holds the text."""
    unfinished: list[str] = field(default_factory=list)
    """Sentences on those of vibemem's own files that could not be erased yet."""
    proposed: bool = False
    """Nothing was deleted: it is the user's note, and the delete waits for their review."""


@dataclass(frozen=True)
class Skipped:
    place: str
    reason: str
    on_purpose: bool = False
    """The user has deleted its note, or excluded it."""


@dataclass
class NoteExport:
    written: int = 0
    unchanged: int = 0
    removed: list[str] = field(default_factory=list)
    """Untouched files of notes that have been deleted or renamed."""
    skipped: list[Skipped] = field(default_factory=list)


@dataclass
class NoteMirror:
    folder: str
    notes: int
    committed: bool = False
    rebuilt: bool = False
    """Its history was written anew, without what has been purged, redacted or excluded."""
    skipped: list[Skipped] = field(default_factory=list)
    still_held: list[str] = field(default_factory=list)
    """Files that a person has edited or moved, and that hold such text."""

    @property
    def summary(self) -> str:
        """It names no note, and is empty if there is nothing to tell."""
        edited = len({*self.still_held, *(file.place for file in self.skipped)})
        left = f"{counted(edited, 'edited file')} left alone (see `vibemem note mirror`)"
        return ", ".join(["committed"] * self.committed + [left] * bool(edited))


@dataclass
class NoteImport:
    added: int = 0
    candidates: int = 0
    """How many of those added or updated wait for approval."""
    updated: int = 0
    proposed: int = 0
    """How many changes to the user's notes wait for review."""
    unchanged: int = 0
    deleted: int = 0
    """How many of those skipped belong to notes that are deleted."""
    clashes: list[str] = field(default_factory=list)
    """Ids of the notes that were changed both here and elsewhere."""
    skipped: list[Skipped] = field(default_factory=list)
    warnings: list[Skipped] = field(default_factory=list)
    """What was left out of a note that was imported all the same."""
