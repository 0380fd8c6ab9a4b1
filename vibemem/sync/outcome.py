"""Counting what a merge did, by how each session looked before it and after."""

from collections.abc import Iterable
from typing import NamedTuple

from vibemem.store import tombstones
from vibemem.store.database import Database
from vibemem.sync.checks import NOTE_PREFIX
from vibemem.sync.format import CopyHeader
from vibemem.sync.reports import Merged, MergeReport
from vibemem.sync.sql import queries


class State(NamedTuple):
    """Of a session or a note."""

    stored: bool
    deleted: bool

    @property
    def shown(self) -> bool:
        return self.stored and not self.deleted


def tally(report: Merged, id: str, before: State, after: State, changed: bool, restoring: bool) -> None:
    if before.shown:
        report.deleted += after.deleted
        report.updated += after.shown and changed
    elif after.shown:
        report.restored += before.deleted
        report.added += not before.deleted
    elif restoring and not after.stored:
        report.without_text.append(id)


class Outcome:
    """Tell it of each change before making it."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._before: dict[str, State] = {}
        self._copied: set[str] = set()
        self._restores: set[str] = set()

    def expect_copy(self, header: CopyHeader) -> None:
        self._remember([header.session])
        stored = queries.fidelities(self._db, header.session)
        if (fidelity := header.facts.fidelity or 0) >= 0 or all((other or 0) <= fidelity for other in stored):
            self._copied.add(header.session)

    def expect_action(self, action: tombstones.Action) -> None:
        if not action.subject.startswith(NOTE_PREFIX):
            self._remember(tombstones.with_descendants(self._db, [action.subject]))
            if not action.deleted:
                self._restores.add(action.subject)

    def note_claimed(self, sessions: set[str]) -> None:
        """They were someone else's, and are now the user's."""
        self._remember(sessions)
        self._copied |= sessions

    def count_into(self, report: MergeReport) -> None:
        for session, before in sorted(self._before.items()):
            tally(report, session, before, self._state(session), session in self._copied, session in self._restores)

    def _remember(self, sessions: Iterable[str]) -> None:
        self._before |= {session: self._state(session) for session in sessions if session not in self._before}

    def _state(self, session: str) -> State:
        return State(bool(queries.fidelities(self._db, session)), tombstones.is_deleted(self._db, session))
