"""`Memory`: deleting, restoring and erasing. A session is named by any unique prefix of its id."""

from typing import TYPE_CHECKING, Unpack

from vibemem.api.base import Connected
from vibemem.filters import Filters
from vibemem.progress import OnProgress

if TYPE_CHECKING:
    from vibemem.deletion.reports import DeletePreview, DeleteReport, Excluded, RedactReport, RestoreReport
    from vibemem.session import Session


class Deleting(Connected):
    def delete(self, *sessions: str, purge: bool = False) -> "DeleteReport":
        """Hide sessions and their sub-agents, here and on every machine that hears of it, until `restore`.

        `purge` also erases their text from all of vibemem's files, and takes sessions that are already deleted.
        """
        from vibemem.deletion import deleting

        with self._using() as db:
            return (deleting.purge if purge else deleting.delete)(db, self._settings, sessions)

    def preview_delete(
        self, *sessions: str, purge: bool = False, covered_by_exclude: bool = False, **filters: Unpack[Filters]
    ) -> "DeletePreview":
        """What `delete` would take: the sessions named, or else those that pass the filters. It changes nothing.

        `covered_by_exclude` is one more filter: sessions that were stored before an `exclude` rule covered them.
        """
        from vibemem.deletion.preview import preview

        with self._reading() as db:
            return preview(db, sessions, filters, covered_by_exclude, purge)

    def purge_covered(self, **filters: Unpack[Filters]) -> "DeleteReport":
        """Erase, on this machine alone, the sessions and notes that `exclude` keeps aside. Filters spare the notes."""
        from vibemem.deletion import deleting

        with self._using() as db:
            return deleting.purge_covered(db, self._settings, filters)

    def restore(self, *sessions: str) -> "RestoreReport":
        """Undo a delete or a prune. A session that was purged here is read again, if its transcript is still there."""
        from vibemem.deletion import deleting

        with self._using() as db:
            return deleting.restore(db, self._settings, sessions)

    def excluded(self) -> list["Excluded"]:
        """The deleted sessions, latest first. A sub-agent that only follows its parent is not listed."""
        from vibemem.deletion import deleting

        with self._reading() as db:
            return deleting.excluded(db)

    def redact(self, *, dry_run: bool = False, progress: OnProgress | None = None) -> "RedactReport":
        """Apply today's patterns to all that is stored, and erase what they find as thoroughly as a purge does."""
        from vibemem.deletion.redact import redact

        with self._using_as_is() as db:
            return redact(db, self._configured, dry_run, progress)

    def prunable(self) -> "list[Session]":
        """The sessions that only this machine read and whose transcripts are gone, newest first."""
        from vibemem.deletion.prune import orphans
        from vibemem.store.sessions import by_key

        with self._reading() as db:
            keys = orphans(db, self._settings)
            found = by_key(db, keys)
            return [found[key] for key in keys]

    def spared_by_prune(self) -> list[str]:
        """Sentences on the sessions that are not `prunable` only because their transcripts may be out of reach."""
        from vibemem.deletion.prune import spared

        with self._reading() as db:
            return spared(db, self._settings)

    def prune(self, *only: str) -> list[str]:
        """Remove what is `prunable` now, or those of it whose whole ids are given. Other machines keep theirs."""
        from vibemem.deletion.prune import prune

        with self._using() as db:
            return prune(db, self._settings, set(only))
