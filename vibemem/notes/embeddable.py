"""The notes' texts and their digests, for search by meaning to embed."""

from collections.abc import Iterable

from vibemem.config import Settings
from vibemem.notes.sql import records, rows
from vibemem.store.database import Database


def digest_of_note(fingerprint: str) -> int:
    """The key of its vector. It is made from the fingerprint, so that a search need not read every note's text."""
    return int(fingerprint[:15], 16)


def note_digests(db: Database) -> list[int]:
    """Those of deleted notes too, which may be restored."""
    return [digest_of_note(fingerprint) for fingerprint, _, _ in rows.wordings(db)]


class NoteTexts:
    """The wordings that search by meaning should know, newest first."""

    def __init__(self, db: Database, settings: Settings) -> None:
        wordings = rows.wordings(db) if settings.notes_enabled else []
        self._db = db
        self._revisions = {digest_of_note(it): revision for it, revision, deleted in wordings if not deleted}
        self.digests = list(self._revisions)

    def read(self, digests: Iterable[int]) -> dict[int, str]:
        """By digest, as they are now. One that was purged is left out."""
        wanted = {self._revisions[digest]: digest for digest in digests}
        return {wanted[revision]: text or "" for revision, text in records.texts(self._db, wanted)}
