"""The notes' share of an export and of a merge."""

from collections.abc import Iterable
from typing import NamedTuple, cast

from vibemem.base.filters import Filters
from vibemem.config import Settings
from vibemem.notes import exchange, finding, removal
from vibemem.notes.context import NoteContext
from vibemem.notes.derived import subject
from vibemem.notes.sql import changes
from vibemem.notes.sql import rows as note_rows
from vibemem.store import tombstones
from vibemem.store.database import Database
from vibemem.sync.checks import NOTE_PREFIX
from vibemem.sync.outcome import State, tally
from vibemem.sync.planning import Plan
from vibemem.sync.reports import MergeReport
from vibemem.sync.sql import queries
from vibemem.sync.sql.contents import Catalog, Item, RowId
from vibemem.sync.tables import ACTION_TABLES, NOTE_TABLES, Record


def passing(db: Database, settings: Settings, filters: Filters) -> set[str]:
    """The notes of a filtered export, deleted ones too. None passes a filter that only a session can."""
    given = {name: value for name, value in filters.items() if value}
    if given.keys() - {"project", "file", "tag", "since", "until"}:
        return set()
    wanted = cast(finding.NoteFilters, {**given, "all_projects": True, "state": ["any", "deleted"]})
    # One project's export may be meant for someone else.
    return set(finding.ids(NoteContext(db, settings), wanted, with_global="project" not in given))


def revised_in(held: Catalog, items: Iterable[Item]) -> set[str]:
    """The notes that have a revision among `items`."""
    return {held.rows[id][1] for id in items if isinstance(id, RowId) and id.table.name == "note_revision"}


def rows_of(held: Catalog, notes: set[str]) -> list[RowId]:
    return [id for id, row in held.rows.items() if id.table in NOTE_TABLES and row[1] in notes]


class _Look(NamedTuple):
    state: State
    seals: str | None
    """Stands for all its revisions, each in the form that is kept."""
    clashes: str


class NoteMerge:
    """It counts by how each note looked before and after, so a transaction that is rolled back counts for nothing."""

    def __init__(self, db: Database, settings: Settings, subjects: set[str] | None, own: bool) -> None:
        self._db, self._settings, self._subjects, self._own = db, settings, subjects, own
        self._before: dict[str, _Look] = {}
        self._restores: set[str] = set()
        self._to_erase: set[str] = set()
        self._withheld: set[str] = set()
        self._left_out = exchange.LeftOut(set(), [])

    def withholds(self, id: RowId, row: Record, apply_purges: bool) -> bool:
        """Whether it is someone else's delete or restore of the user's note, which then waits for approval."""
        if self._own or id.table not in ACTION_TABLES or not id.key.startswith(NOTE_PREFIX):
            return False
        action = tombstones.Action(*row)
        if (apply_purges and action.purge) or not exchange.withhold(self._db, self._settings, action):
            return False
        self._withheld.add(_note(id.key))
        return True

    def expect(self, plan: Plan, actions: list[tombstones.Action]) -> None:
        """Call it before the actions are taken."""
        deleting = {_note(each.subject): each.deleted for each in actions if each.subject.startswith(NOTE_PREFIX)}
        self._restores |= {note for note, deleted in deleting.items() if not deleted}
        concerned = {*deleting, *(row[1] for row in plan.notes.get("note_revision", ()))}
        self._before |= {note: self._look(note) for note in concerned - self._before.keys()}

    def take(self, plan: Plan, due_purges: list[str]) -> None:
        """Call it after them, in the same transaction."""
        if plan.notes or self._before:
            self._left_out = exchange.merge(self._db, self._settings, plan.notes, trusted=self._own)
        if purges := _notes(due_purges):
            self._to_erase.update(stored := self._stored(purges))
            removal.erase(self._db, purges)
            for note in stored:
                changes.record(self._db, note, "purged", None)

    def count_into(self, report: MergeReport) -> None:
        notes = report.notes
        for note, before in sorted(self._before.items()):
            after = self._look(note)
            tally(notes, note, before.state, after.state, after.seals != before.seals, note in self._restores)
            if after.state.shown and after.clashes and after.clashes != before.clashes:
                notes.clashes.append(note)
        notes.purges = self._stored(_notes(queries.purged_elsewhere(self._db, self._subjects)))
        notes.purged = sorted(self._to_erase.difference(notes.purges))
        notes.waiting = sorted({*self._left_out.waiting, *self._stored(list(self._withheld))})
        notes.excluded = len(self._left_out.excluded)
        report.warnings += dict.fromkeys(self._left_out.refusals)

    def _stored(self, notes: list[str]) -> list[str]:
        return [note for note in notes if queries.seals(self._db, note)]

    def _look(self, note: str) -> _Look:
        action = tombstones.latest(self._db, subject(note))
        seals = queries.seals(self._db, note)
        row = note_rows.find(self._db, note)
        return _Look(State(bool(seals), bool(action and action.deleted)), seals, row.clashes if row else "")


def _note(subject: str) -> str:
    return subject.removeprefix(NOTE_PREFIX)


def _notes(subjects: Iterable[str]) -> list[str]:
    return [_note(each) for each in subjects if each.startswith(NOTE_PREFIX)]
