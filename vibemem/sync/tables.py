"""What travels besides sessions: small tables in which, of two rows with one key, the later version wins.

Each has the same name and columns in the database and in an exchange file. Listing one in `TABLES`
is all that export, import, sync and erasure need.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from vibemem.notes import revisions
from vibemem.notes.sql.records import Row
from vibemem.store import hosts, marks, tombstones
from vibemem.store.change import Change
from vibemem.sync import checks
from vibemem.text.clean import one_line
from vibemem.text.scrub import Scrubber

Record: TypeAlias = tuple[Any, ...]


@dataclass(frozen=True, eq=False)
class SyncedTable:
    name: str
    columns: tuple[tuple[str, checks.Check], ...]
    """The first is the key, which is text."""
    version: slice
    """The columns that are compared, in order. None at all for rows that never change."""
    take: Callable[[Change, Scrubber, Record], None] | None = None
    """Store a checked row that is new here, or later than the stored one. Its text must pass the scrubber.

    The tables of notes have none: their rows are merged all together, by `sync.notes`.
    """
    is_intact: Callable[[Record], bool] = lambda row: True

    @property
    def column_list(self) -> str:
        return ", ".join(name for name, _ in self.columns)

    def checked(self, row: Record) -> Record:
        row = tuple(check(value) for (_, check), value in zip(self.columns, row, strict=True))
        if not self.is_intact(row):
            raise checks.MalformedError(f"a row of `{self.name}` does not match its checksum")
        return row


def _take_label(change: Change, scrubber: Scrubber, row: Record) -> None:
    host, name, named, _ = row
    if host != change.db.meta("host"):  # a machine names itself
        hosts.take_label(change.db, host, one_line(scrubber.field(name), 64) or "unnamed", named, own=False)


def _take_action(change: Change, scrubber: Scrubber, row: Record) -> None:
    action = tombstones.Action(*row)
    if tombstones.apply(change.db, action):
        change.touch_family(action.subject)


HOSTS = SyncedTable(
    "host",
    (
        ("id", checks.host_id),
        ("name", checks.text),
        ("named", checks.clock),
        ("own", lambda value: value is None or checks.flag(value)),  # an older file knows no strangers
    ),
    slice(2, 4),
    _take_label,
)
"""Only a file of the user's own is believed on `own`, which the merge takes apart from the label."""
TOMBSTONES = SyncedTable(
    "tombstone",
    (
        ("subject", checks.subject),
        ("clock", checks.clock),
        ("writer", checks.host_id),
        ("deleted", checks.flag),
        ("purge", checks.flag),
    ),
    slice(1, 5),
    _take_action,
)
PURGES = replace(
    TOMBSTONES,
    name="purge_or_restore",
    take=lambda change, scrubber, row: tombstones.apply_to_purges(change.db, tombstones.Action(*row)),
)
ACTION_TABLES = (TOMBSTONES, PURGES)


def _of_notes(table: str, columns: str, version: slice = slice(0), **more: Any) -> SyncedTable:
    typed = tuple((name, checks.integer if name in ("time", "recalls") else checks.text) for name in columns.split())
    return SyncedTable(table, typed, version, **more)


NOTE_TABLES = (
    # A revision has no version, or a machine would put back into the sync folder what another has just redacted.
    _of_notes("note_revision", " ".join(Row._fields), is_intact=lambda row: revisions.is_intact(Row(*row))),
    _of_notes("note_use", "id note host recalls time", slice(3, 5)),
    _of_notes("note_feedback", "id note time revision verdict"),
)
"""The second column of each is the note's id."""


def _is_a_mark(row: Record) -> bool:
    mark = marks.Mark(*row)
    suffix = " [0-9a-f]{16}" if mark.kind == marks.TAG else ""
    return bool(re.fullmatch(re.escape(f"{mark.session} {mark.kind}") + suffix, mark.id)) and mark.kind in marks.KINDS


MARKS = SyncedTable(
    "mark",
    (
        ("id", checks.text),
        ("session", checks.session_id),
        ("kind", checks.text),
        ("clock", checks.clock),
        ("writer", checks.host_id),
        ("active", checks.flag),
        ("value", checks.text),
    ),
    slice(3, 5),  # not the value, or a machine would put back what another has just redacted
    is_intact=_is_a_mark,
)
"""They are taken last, once it is known which of their sessions are stored."""

TABLES = (HOSTS, *ACTION_TABLES, *NOTE_TABLES, MARKS)
"""In the order in which they are taken."""

CONFIRMED_PURGES = SyncedTable("confirmed_purge", (("subject", checks.subject), ("clock", checks.clock)), slice(1, 2))
"""Those that the pack's writer has carried out. A purge that it only relays may come from anyone's file."""
CONFIRMED_RESTORES = replace(CONFIRMED_PURGES, name="confirmed_restore")
"""Those that were made on the pack's writer."""
PATTERNS = SyncedTable(
    "pattern",
    (("id", checks.text), ("clock", checks.clock), ("kind", checks.text), ("source", checks.text)),
    slice(1, 4),
)
SEALED_TABLES = (CONFIRMED_PURGES, CONFIRMED_RESTORES, PATTERNS)
"""They erase text or let it back in, so only sealed packs have them. The database has no such tables."""

ALL_TABLES = (*TABLES, *SEALED_TABLES)
