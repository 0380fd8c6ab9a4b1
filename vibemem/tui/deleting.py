"""Deleting and restoring, with an undo that works from any screen."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from vibemem.session import Session
from vibemem.text.clean import one_line
from vibemem.text.phrases import counted

if TYPE_CHECKING:
    from vibemem.deletion.reports import DeleteReport, RestoreReport
    from vibemem.notes.models import Note
    from vibemem.tui.app import VibememApp


def quoted(title: str) -> str:
    return f"“{one_line(title[:400], 48)}”"


class Deleter:
    def __init__(self, app: "VibememApp") -> None:
        self._app = app
        self.undoable: dict[str, Callable[[], None]] = {}
        """What restores each session or note that was deleted in this run, by id, oldest first."""

    def delete(self, session: Session) -> None:
        def deleted(report: "DeleteReport") -> None:
            others = len(report.sessions) - 1
            along = f" and {counted(others, 'sub-agent')}" if others > 0 else ""
            self._deleted(f"{quoted(session.title)}{along}")

        id = session.session
        self.undoable[id] = partial(self.restore, id, session.title)
        self._app.writes.run(lambda memory: memory.delete(id), deleted, partial(self._not_deleted, id))

    def delete_note(self, note: "Note") -> None:
        self.undoable[note.id] = partial(self.restore_note, note)
        self._app.writes.run(
            lambda memory: memory.notes.delete(note.id, expect_revision=note.revision),
            lambda _: self._deleted(f"the note {note.slug}"),
            partial(self._not_deleted, note.id),
        )

    def undo(self) -> None:
        self.undoable.popitem()[1]()

    def restore_note(self, note: "Note") -> None:
        self.undoable.pop(note.id, None)
        self._app.refresh_bindings()
        self._app.change(lambda memory: memory.notes.restore(note.id), lambda _: f"Restored the note {note.slug}.")

    def restore(self, id: str, title: str) -> None:
        def restored(report: "RestoreReport") -> None:
            self._app.clear_notifications()
            if id in report.without_text:
                notice = f"{quoted(title)} is no longer deleted, but this machine does not have its text."
                self._app.notify(notice, severity="warning")
            else:
                self._app.notify(f"Restored {quoted(title)}.")
            self._changed(id)

        self.undoable.pop(id, None)
        self._app.writes.run(lambda memory: memory.restore(id), restored, self._failed)

    def _deleted(self, what: str) -> None:
        self._app.clear_notifications()
        self._app.notify(f"Deleted {what}. {self._app.key_for('undo')} undoes it.", timeout=6)
        self._changed()

    def _not_deleted(self, id: str, error: Exception) -> None:
        self.undoable.pop(id, None)
        self._failed(error)

    def _failed(self, error: Exception) -> None:
        self._app.complain(error)
        self._changed()

    def _changed(self, select: str | None = None) -> None:
        self._app.memory_changed.publish(select)
        self._app.refresh_bindings()
