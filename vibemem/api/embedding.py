"""Embedding the notes and the sessions, for search by meaning."""

from typing import TYPE_CHECKING

from vibemem.base.progress import OnProgress
from vibemem.config import Settings
from vibemem.notes.embeddable import NoteTexts
from vibemem.search import vectors
from vibemem.search.extra import NoModelError
from vibemem.store.database import Database
from vibemem.store.locks import exclusive

if TYPE_CHECKING:
    from vibemem.search.model import Model


def embed_all(db: Database, settings: Settings, progress: OnProgress | None) -> int:
    model = vectors.turn_on(db, settings)
    with exclusive(db.path, "embed", wait=True):
        return _embed(db, settings, model, None, progress)


def embed_new(db: Database, settings: Settings, seconds: float | None) -> int:
    if not (vectors.is_on(db) and vectors.is_behind(db, settings.semantic_model, NoteTexts(db, settings).digests)):
        return 0
    try:
        model = vectors.load_model(db, settings)
    except NoModelError:  # a search says so
        return 0
    with exclusive(db.path, "embed", wait=False):
        return _embed(db, settings, model, seconds, None)


def stop(db: Database) -> None:
    with exclusive(db.path, "embed", wait=False):
        vectors.turn_off(db)


def _embed(db: Database, settings: Settings, model: "Model", seconds: float | None, progress: OnProgress | None) -> int:
    """The notes go first, and leave the sessions at least half of the time."""
    from vibemem.search.embedding import embed_sessions, embed_texts

    notes, half = NoteTexts(db, settings), seconds and seconds / 2
    new = embed_texts(db, settings, model, notes.digests, notes.read, half)
    return new + embed_sessions(db, settings, model, half if new else seconds, progress)
