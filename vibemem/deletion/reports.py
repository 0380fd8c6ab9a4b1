"""What deleting, restoring and redacting answer with. The field names are those of the JSON output."""

from dataclasses import dataclass, field
from datetime import datetime

from vibemem.base.session import Session


@dataclass(frozen=True)
class DeletePreview:
    ids: list[str]
    """What to pass to `delete`."""
    sessions: list[Session]
    """Those of them that are stored, and their sub-agents."""
    consequences: list[str]
    """Sentences on what else a purge would remove."""
    notes: list[str] = field(default_factory=list)
    """The ids of those that `exclude` covers, if that was the only filter of a purge."""


@dataclass(frozen=True)
class DeleteReport:
    sessions: list[str]
    """The ids affected, sub-agents included."""
    purged: bool = False
    still_held: list[str] = field(default_factory=list)
    """After a purge, sentences that name what still holds the text: source files, forks, notes, other hosts."""
    unfinished: list[str] = field(default_factory=list)
    """Sentences on those of vibemem's own files that could not be erased yet. They are in `still_held` too."""
    already_deleted: list[str] = field(default_factory=list)
    """The ids that were named and needed no delete."""
    notes: list[str] = field(default_factory=list)
    """The ids of those that `purge_covered` erased."""


@dataclass(frozen=True)
class RestoreReport:
    restored: list[str]
    """The ids that are back whole, sub-agents included."""
    without_text: list[str]
    """Those that are no longer deleted, but whose text this machine does not have."""
    not_deleted: list[str] = field(default_factory=list)
    """Those that were named and needed no restore."""


@dataclass(frozen=True)
class Excluded:
    """A deleted session."""

    session: str
    title: str
    """Empty if it was purged, never stored here, or is covered by `exclude`."""
    provider: str
    project: str | None
    host: str | None
    """The machine that first indexed it, where that is known."""
    deleted: datetime
    deleted_by: str
    """The machine on which it was deleted."""
    purged: bool
    """This machine erased its text."""
    restorable: bool
    """This machine has its text, or a transcript to read it from."""


@dataclass
class RedactReport:
    sessions: list[str] = field(default_factory=list)
    """The ids of those that today's patterns change, deleted ones included."""
    messages: int = 0
    notes: list[str] = field(default_factory=list)
    """The ids of those that they change in any revision."""
    found: dict[str, int] = field(default_factory=dict)
    """How many of each kind of secret."""
    examples: list[tuple[str, str]] = field(default_factory=list)
    """One of each kind and a few more: the id (a note's starts with `note:`) and some text as it will read."""
    consequences: list[str] = field(default_factory=list)
    """After a dry run, sentences on what else would be removed."""
    unfinished: list[str] = field(default_factory=list)
    """Sentences on those of vibemem's own files that could not be erased yet."""
