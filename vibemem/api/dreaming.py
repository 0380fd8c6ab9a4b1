"""`Memory`: keeping the notes true. A dream proposes, and a person decides."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from vibemem import times
from vibemem.api.noting import Noting
from vibemem.progress import OnProgress

if TYPE_CHECKING:
    from vibemem.dreaming.models import DreamReport, Proposal


class Dreaming(Noting):
    def dream(
        self, *, depths: Sequence[str] = ("light", "deep", "sessions"), progress: OnProgress | None = None
    ) -> "DreamReport":
        """Add up to 20 proposals to the review queue, best first. It changes no note, and does not reindex."""
        from vibemem.dreaming.dreamer import dream

        self.notes.require_enabled()
        with self._using() as db:
            return dream(db, self._settings, [depths] if isinstance(depths, str) else depths, progress)

    def dream_if_due(self) -> "DreamReport | None":
        """Dream at all depths, unless notes are off or that was done in the last 24 hours."""
        with self._reading() as db:
            since_last = times.now() - (db.meta("dreamt") or 0)
        return self.dream() if self._settings.notes_enabled and not 0 <= since_last < times.DAY_MS else None

    def reviews(self) -> "list[Proposal]":
        """The proposals, changes, candidate notes and clashes of all projects, best first. None if notes are off."""
        from vibemem.dreaming.reviewing import everything

        with self._reading() as db:
            return everything(db) if self._settings.notes_enabled else []

    def review_count(self) -> int:
        """How many `reviews` there are, at little cost."""
        from vibemem.dreaming.queue import waiting

        with self._reading() as db:
            return waiting(db) if self._settings.notes_enabled else 0

    def decide(self, id: str, choice: str, *, text: str | None = None) -> str:
        """Take one of a proposal's choices, by name, with `text` in place of its wording. Says what was done.

        Anything can be dismissed: that keeps both notes of a contradiction, and the shown version of a clash.
        Raises NotFoundError if the proposal has left the queue, and InvalidInputError in an agent's shell.
        """
        from vibemem import activity
        from vibemem.dreaming.deciding import decide
        from vibemem.notes.authority import require_person

        require_person(self.notes.author, "decide on a proposal")
        with self.notes._writing(tombstones=True) as writer:
            proposal, choice, done = decide(writer, id, choice, text)
        activity.record(self.path, writer.by.label, f"review {choice}", outcome=f"{proposal.kind} {proposal.id}")
        return done
