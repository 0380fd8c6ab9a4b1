"""Deleting and restoring, with an undo that works from any screen."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from textual.notifications import SeverityLevel

from vibemem import DeleteReport, Note, RestoreReport, Session
from vibemem.text.clean import one_line
from vibemem.text.phrases import counted
from vibemem.tui.threads import JobThread


def quoted(title: str) -> str:
    return f"“{one_line(title[:400], 48)}”"


class Outcome(NamedTuple):
    """What to say of a change that was made."""

    notice: str
    severity: SeverityLevel = "information"
    seconds: float | None = None
    select: str | None = None
    """The id of a session to put the cursor on."""


class Deleter:
    def __init__(
        self, writes: JobThread, done: Callable[[Outcome], None], failed: Callable[[Exception], None], undo_key: str
    ) -> None:
        self._writes, self._done, self._failed, self._undo_key = writes, done, failed, undo_key
        self.undoable: dict[str, Callable[[], None]] = {}
        """What restores each session or note that was deleted in this run, by id, oldest first."""

    def delete(self, session: Session) -> None:
        def deleted(report: DeleteReport) -> None:
            others = len(report.sessions) - 1
            along = f" and {counted(others, 'sub-agent')}" if others > 0 else ""
            self._deleted(f"{quoted(session.title)}{along}")

        id = session.session
        self.undoable[id] = partial(self.restore, id, session.title)
        self._writes.run(lambda memory: memory.delete(id), deleted, partial(self._not_deleted, id))

    def delete_note(self, note: Note) -> None:
        self.undoable[note.id] = partial(self.restore_note, note)
        self._writes.run(
            lambda memory: memory.notes.delete(note.id, expect_revision=note.revision),
            lambda _: self._deleted(f"the note {note.slug}"),
            partial(self._not_deleted, note.id),
        )

    def undo(self) -> None:
        self.undoable.popitem()[1]()

    def restore(self, id: str, title: str) -> None:
        def restored(report: RestoreReport) -> None:
            if id in report.without_text:
                notice = f"{quoted(title)} is no longer deleted, but this machine does not have its text."
                self._done(Outcome(notice, "warning", select=id))
            else:
                self._done(Outcome(f"Restored {quoted(title)}.", select=id))

        self.undoable.pop(id, None)
        self._writes.run(lambda memory: memory.restore(id), restored, self._failed)

    def restore_note(self, note: Note) -> None:
        restored = Outcome(f"Restored the note {note.slug}.")
        self.undoable.pop(note.id, None)
        self._writes.run(lambda memory: memory.notes.restore(note.id), lambda _: self._done(restored), self._failed)

    def _deleted(self, what: str) -> None:
        self._done(Outcome(f"Deleted {what}. {self._undo_key} undoes it.", seconds=6))

    def _not_deleted(self, id: str, error: Exception) -> None:
        self.undoable.pop(id, None)
        self._failed(error)
