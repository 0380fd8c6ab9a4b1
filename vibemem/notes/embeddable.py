"""The notes' texts and their digests, for search by meaning to embed."""

from collections.abc import Iterable

from vibemem.config import Settings
from vibemem.store.database import Database
from vibemem.store.lists import IN_LIST, as_json


def digest_of_note(fingerprint: str) -> int:
    """The key of its vector. It is made from the fingerprint, so that a search need not read every note's text."""
    return int(fingerprint[:15], 16)


def note_digests(db: Database) -> list[int]:
    """Those of deleted notes too, which may be restored."""
    return [digest_of_note(fingerprint) for fingerprint in db.column("SELECT fingerprint FROM note")]


class NoteTexts:
    """The wordings that search by meaning should know, newest first."""

    def __init__(self, db: Database, settings: Settings) -> None:
        select = "SELECT fingerprint, revision FROM note WHERE NOT deleted ORDER BY updated DESC"
        shown = db.rows(select) if settings.notes_enabled else []
        self._db, self._revisions = db, {digest_of_note(fingerprint): revision for fingerprint, revision in shown}
        self.digests = list(self._revisions)

    def read(self, digests: Iterable[int]) -> dict[int, str]:
        """By digest, as they are now. One that was purged is left out."""
        wanted = {self._revisions[digest]: digest for digest in digests}
        select = f"SELECT id, body ->> 'text' FROM note_revision WHERE id {IN_LIST} AND json_valid(body)"
        return {wanted[revision]: text or "" for revision, text in self._db.rows(select, as_json(wanted))}
