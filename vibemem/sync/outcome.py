"""Counting what a merge did, by how each session looked before it and after."""

from collections.abc import Iterable
from typing import NamedTuple

from vibemem.store import tombstones
from vibemem.store.database import Database
from vibemem.store.showing import SECOND_HAND
from vibemem.sync.checks import NOTE_PREFIX
from vibemem.sync.format import CopyHeader
from vibemem.sync.reports import MergeReport

_COPIES = "FROM copy WHERE session = (SELECT key FROM session WHERE id = ?) AND messages"


def purged_elsewhere(db: Database, among: set[str] | None) -> dict[str, int]:
    """The subjects that another machine purged and this one has not, each with the clock of that purge."""
    purges = db.rows(
        """SELECT subject, standing.clock FROM purge_or_restore AS standing JOIN tombstone USING (subject)
           WHERE standing.purge AND tombstone.deleted
           AND subject NOT IN (SELECT subject FROM purged) ORDER BY subject"""
    )
    return {subject: clock for subject, clock in purges if among is None or subject in among}


class _State(NamedTuple):
    stored: bool
    deleted: bool

    @property
    def shown(self) -> bool:
        return self.stored and not self.deleted


class Outcome:
    """Tell it of each change before making it."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._before: dict[str, _State] = {}
        self._copied: set[str] = set()
        self._restores: set[str] = set()

    def expect_copy(self, header: CopyHeader) -> None:
        self._remember([header.session])
        better = f"SELECT 1 {_COPIES} AND fidelity IS NOT ?"
        if header.facts.fidelity != SECOND_HAND or not self._db.value(better, header.session, SECOND_HAND):
            self._copied.add(header.session)

    def expect_action(self, action: tombstones.Action) -> None:
        if not action.subject.startswith(NOTE_PREFIX):
            self._remember(tombstones.with_descendants(self._db, [action.subject]))
            if not action.deleted:
                self._restores.add(action.subject)

    def count_into(self, report: MergeReport) -> None:
        for session, before in sorted(self._before.items()):
            after = self._state(session)
            if before.shown:
                report.deleted += after.deleted
                report.updated += after.shown and session in self._copied
            elif after.shown:
                report.restored += before.deleted
                report.added += not before.deleted
            elif session in self._restores and not after.stored:
                report.without_text.append(session)

    def _remember(self, sessions: Iterable[str]) -> None:
        self._before |= {session: self._state(session) for session in sessions if session not in self._before}

    def _state(self, session: str) -> _State:
        return _State(bool(self._db.value(f"SELECT 1 {_COPIES}", session)), tombstones.is_deleted(self._db, session))
