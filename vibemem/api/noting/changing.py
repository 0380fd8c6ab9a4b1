"""`Notes`: writing.

With `expect_revision`, a change to a note that is no longer at that revision raises OutdatedError. An agent has to
give it to change a note that has another writer. What an agent does to a note that the user wrote or approved is only
proposed: the note stays as it is, and the change waits in `Memory.reviews`.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Unpack

from vibemem.api.noting.view import View
from vibemem.notes.models import Note, NoteAttributes, Verdict

if TYPE_CHECKING:
    from vibemem.notes.reports import NoteDeletion, SavedNote


class Changing(View):
    def add(
        self,
        text: str,
        *,
        supersedes: str | None = None,
        expect_revision: str | None = None,
        **attributes: Unpack[NoteAttributes],
    ) -> "SavedNote":
        """Save a note, or answer a repeat with the note that says it. `supersedes` archives another in its favour."""
        from vibemem.notes import editing, excluding

        with self._writing() as writer:
            excluding.check_folder(writer.here)
            return editing.add(writer, text, attributes, supersedes, expect_revision)

    def edit(
        self,
        note: str,
        text: str | None = None,
        *,
        clear: Sequence[str] = (),
        expect_revision: str | None = None,
        **attributes: Unpack[NoteAttributes],
    ) -> "SavedNote":
        """`clear` first empties any of tags, aliases, evidence, ttl and due. A person's new text settles a clash."""
        from vibemem.notes import editing, excluding

        with self._writing() as writer:
            excluding.check_folder(writer.here)
            return editing.edit(writer, note, text, attributes, clear, expect_revision)

    def revert(self, note: str, revision: str | None = None, *, expect_revision: str | None = None) -> "SavedNote":
        """Add a revision that says what an earlier one said: by default, the one before the current."""
        from vibemem.notes import editing

        with self._writing() as writer:
            return editing.revert(writer, note, revision, expect_revision)

    def resolve(self, note: str, keep: str | None = None, *, expect_revision: str | None = None) -> "SavedNote":
        """Settle a clash in favour of the revision `keep`: by default, the one shown. Only a person can."""
        from vibemem.notes import editing

        with self._writing() as writer:
            return editing.resolve(writer, note, keep, expect_revision)

    def approve(self, note: str, *, expect_revision: str | None = None) -> "SavedNote":
        """Make a candidate or an archived note active. Only a person can."""
        from vibemem.notes import editing

        with self._writing() as writer:
            return editing.approve(writer, note, expect_revision)

    def archive(
        self, note: str, *, superseded_by: str | None = None, expect_revision: str | None = None
    ) -> "SavedNote":
        from vibemem.notes import editing

        with self._writing() as writer:
            return editing.archive(writer, note, expect_revision, superseded_by)

    def feedback(self, note: str, verdict: Verdict, *, expect_revision: str | None = None) -> "SavedNote":
        """`useful` strengthens it, `stale` demotes it until it is reworded or useful again, and `wrong` archives it."""
        from vibemem.notes import editing

        with self._writing() as writer:
            return editing.feedback(writer, note, verdict, expect_revision)

    def delete(self, note: str, *, purge: bool = False, expect_revision: str | None = None) -> "NoteDeletion":
        """Hide a note, here and on every machine that hears of it. `purge`, for a person only, also erases it here."""
        from vibemem.deletion.purge import erase_traces
        from vibemem.notes import removal

        with self._writing(tombstones=True) as writer:
            report = (removal.purge if purge else removal.delete)(writer, note, expect_revision)
        with self._memory._using() as db:
            return replace(report, unfinished=erase_traces(db, self._settings, consented=True)) if purge else report

    def restore(self, note: str) -> Note | None:
        """Undo a delete. None if this machine lacks the text, which a sync or an import may then bring back."""
        from vibemem.notes import removal

        with self._writing(tombstones=True) as writer:
            return removal.restore(writer, note)
