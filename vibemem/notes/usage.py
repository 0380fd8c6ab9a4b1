"""Counting what notes are used for."""

from collections.abc import Sequence
from contextlib import suppress

from vibemem.base import audit_log, times
from vibemem.base.errors import StoreError
from vibemem.config import Settings
from vibemem.notes.models import Author
from vibemem.notes.sql import records
from vibemem.store import hosts
from vibemem.store.database import Database, explained

_IDS_LOGGED = 10


def log_recall(db: Database, ids: Sequence[str], by: str, action: str) -> None:
    """The author's name is reduced to plain letters rather than redacted, which would slow every briefing."""
    if ids:
        actor = "".join(each for each in by if each.isalpha() or each in " -")[:24]
        outcome = " ".join(id[:8] for id in ids[:_IDS_LOGGED]) + (" …" if len(ids) > _IDS_LOGGED else "")
        audit_log.record(db.path, actor, f"note {action}", outcome=outcome)


def recall(db: Database, settings: Settings, ids: Sequence[str], by: Author) -> None:
    """If the database cannot be written at once, the use goes uncounted: an answer matters more than a count."""
    log_recall(db, ids, by.label, "recalled")
    with suppress(StoreError), explained(db.path), db.transaction(wait=False):
        host, now = hosts.register(db, settings.host), times.now()
        for id in ids:
            records.count_recall(db, id, host, now)
        db.set_busy_timeout(0)  # with no WAL, the commit would wait for readers
