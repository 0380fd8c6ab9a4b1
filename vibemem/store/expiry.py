"""The sessions that retention has taken. Any delete or restore of one, made here or elsewhere, overrules it."""

from collections.abc import Iterable

from vibemem.base import times
from vibemem.store.database import Database
from vibemem.store.lists import IN_LIST, as_json

_PURGED = "session IN (SELECT subject FROM purged)"


def covers(db: Database, ancestry: list[str]) -> bool:
    overruled = f"EXISTS (SELECT 1 FROM tombstone WHERE subject {IN_LIST})"
    select = f"SELECT 1 FROM expiry WHERE session {IN_LIST} AND NOT {overruled}"
    return bool(db.value(select, *[as_json(ancestry)] * 2))


def take(db: Database, session: str, latest: int) -> None:
    """The caller then refreshes what is hidden, as after `release`."""
    db.execute("INSERT OR REPLACE INTO expiry VALUES (?, ?, ?, 0, FALSE)", (session, times.now(), latest))


def release(db: Database, sessions: Iterable[str]) -> None:
    db.execute(f"DELETE FROM expiry WHERE session {IN_LIST}", (as_json(sessions),))


def waiting(db: Database) -> dict[str, int]:
    """Those that are not purged yet, each with the days that it has waited."""
    return dict(db.rows(f"SELECT session, days FROM expiry WHERE NOT {_PURGED}"))


def count_day(db: Database) -> None:
    db.execute(f"UPDATE expiry SET days = days + 1 WHERE NOT {_PURGED}")


def notice_turn(db: Database, session: str, time: int | None) -> None:
    """For a session that is not stored, in case it is retention that purged it."""
    db.execute("UPDATE expiry SET went_on = TRUE WHERE session = ? AND latest < ?", (session, time))


def gone_on(db: Database) -> list[str]:
    """Those that were taken up again in their agent after the purge."""
    overruled = "session IN (SELECT subject FROM tombstone)"
    return db.column(f"SELECT session FROM expiry WHERE went_on AND {_PURGED} AND NOT {overruled}")
