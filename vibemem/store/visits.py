"""The sessions that the user read or resumed on this machine, which rank a little higher."""

from contextlib import suppress

from vibemem.base import times
from vibemem.base.errors import StoreError
from vibemem.store.database import Database, explained

_PAUSE_MS = 30 * 60 * 1000


def record(db: Database, session: int, resumed: bool) -> None:
    """If the database cannot be written at once, the visit goes uncounted.

    Reads count only once the user has read nothing for a while, so that hits stay put while they are gone through.
    """
    now = times.now()
    with suppress(StoreError), explained(db.path), db.transaction(wait=False):
        db.execute("UPDATE visit SET counts_from = ? WHERE counts_from > ?", (now + _PAUSE_MS, now))
        row = (resumed, 0 if resumed else now + _PAUSE_MS, session)
        conflict = "REPLACE" if resumed else "IGNORE"
        db.execute(f"INSERT OR {conflict} INTO visit SELECT key, ?, ? FROM session WHERE key = ?", row)
        db.set_busy_timeout(0)  # with no WAL, the commit would wait for readers


def counted(db: Database) -> dict[int, bool]:
    """By session, whether it was resumed."""
    return dict(db.rows("SELECT session, resumed FROM visit WHERE counts_from <= ?", times.now()))
