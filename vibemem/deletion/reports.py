"""What deleting, restoring and redacting answer with. The field names are those of the JSON output."""

from dataclasses import dataclass, field
from datetime import datetime

from vibemem.base.session import Session

RETENTION = "retention"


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
    """The machine on which it was deleted, or `retention`."""
    purged: bool
    """This machine erased its text."""
    restorable: bool
    """This machine has its text, or a transcript to read it from."""

    @property
    def by_retention(self) -> bool:
        return self.deleted_by == RETENTION


@dataclass(frozen=True)
class Retention:
    """What a run of retention did, or would do. Sub-agents go with their parents, and are not listed."""

    period: str | None
    """The setting. None if it is off."""
    deleted: list[Session]
    """Oldest first."""
    sweeping: bool
    """What is newly too old is most of what is stored. A scheduled run then deletes and purges nothing."""
    days_left: dict[str, int]
    """Of grace, for each session that an earlier run deleted."""
    purged: list[str]
    returned: list[str]
    """Those that an earlier run took, and that are now spared or no longer too old."""
    spared: dict[str, int]
    """How many are too old and stay, by reason."""
    next_session: str | None
    """The next to grow too old."""
    next_time: datetime | None
    unfinished: list[str] = field(default_factory=list)
    """Sentences on those of vibemem's own files that could not be erased yet."""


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
