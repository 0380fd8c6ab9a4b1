"""Sessions as a dream reads them, and the table `sighting` of what it observed there."""

from typing import Any, NamedTuple

from vibemem.base.session import DOCUMENT
from vibemem.history.sql import FIRST_HAND, TAKEN_BACK
from vibemem.store.bodies import unpack
from vibemem.store.database import Database
from vibemem.store.flags import FAILED, REWOUND
from vibemem.store.ownership import IS_OWN

# What a fork copied changes when its original comes or goes. Raise the number to have every session read again.
_STATE = """'2 ' || s.messages || ' ' || copy.key || ' ' || generation || ' '
            || (SELECT coalesce(sum(last - first + 1), 0) FROM copied WHERE session = s.key)"""


class Unread(NamedTuple):
    key: int
    state: str
    is_typed: bool
    """A person was at the keyboard: it is neither a sub-agent nor a headless run."""


class Observation(NamedTuple):
    session: int
    idx: int
    sort: str
    theme: str
    words: str
    body: str


def unread(db: Database) -> list[Unread]:
    """The eldest first, so that a theme is named after its first observation."""
    rows = db.rows(
        f"""SELECT s.key, {_STATE} AS now, parent IS NULL AND NOT coalesce(headless, FALSE)
            FROM session AS s JOIN copy ON copy.key = shown LEFT JOIN dreamt_session ON dreamt_session.session = s.key
            WHERE NOT hidden AND provider != '{DOCUMENT}' AND state IS NOT now AND {IS_OWN} ORDER BY started, id"""
    )
    return [Unread(*row) for row in rows]


def store(db: Database, session: Unread, found: list[Observation]) -> None:
    if db.value("SELECT 1 FROM session WHERE key = ?", session.key):  # it may have been pruned meanwhile
        db.execute("DELETE FROM sighting WHERE session = ?", (session.key,))
        db.executemany("INSERT INTO sighting VALUES (?, ?, ?, ?, ?, ?)", found)
        db.execute("INSERT OR REPLACE INTO dreamt_session VALUES (?, ?)", (session.key, session.state))


def wordings(db: Database) -> list[tuple[str, str, str]]:
    """Of the instructions, each with its theme and its words."""
    return db.rows("SELECT body ->> 'wording', theme, words FROM sighting WHERE words != '' GROUP BY 1")


def promising(db: Database) -> list[Any]:
    """The observations of each theme that may be worth a proposal, from the eldest on."""
    return db.rows(
        f"""SELECT theme, s.id, idx, sort, coalesce(parent, s.id), project_path, remote, host_id, body
           FROM sighting JOIN active_session AS s ON s.key = sighting.session
           WHERE theme IN (SELECT theme FROM sighting WHERE theme != '' GROUP BY theme
                           HAVING max(sort = 'request') OR count(DISTINCT session) > 1 AND max(sort != 'error'))
             AND theme NOT IN (SELECT mark FROM decided) AND {IS_OWN}
           ORDER BY theme, started, s.id, idx"""
    )


def rewinds(db: Database) -> list[tuple[str, int, str]]:
    return db.rows(
        """SELECT id, idx, body FROM sighting JOIN active_session ON key = session
           WHERE theme = '' AND sort = 'rewind' ORDER BY started, id, idx"""
    )


def failed_or_rewound(db: Database, session: int) -> list[tuple[int, int]]:
    """The index and the flags of each such message."""
    select = f"SELECT idx, flags FROM message WHERE session = ? AND idx NOT NULL AND flags & {FAILED | REWOUND}"
    return db.rows(select, session)


def messages(db: Database, session: int, first: int, last: int) -> list[tuple[str, int | None, str | bytes, bool]]:
    """Id, time, stored body, and whether it is the session's own rather than a fork's copy."""
    select = f"""SELECT id, time, body, {FIRST_HAND} FROM message AS m
                 WHERE session = ? AND idx BETWEEN ? AND ? ORDER BY idx"""
    return db.rows(select, session, first, last)


def message_at(db: Database, session: str, index: int) -> tuple[str, str] | None:
    """Its id and its text."""
    select = "SELECT id, body FROM message WHERE session = (SELECT key FROM session WHERE id = ?) AND idx = ?"
    return next(((id, unpack(body)) for id, body in db.rows(select, session, index)), None)


def cited(db: Database, session: str, message: str) -> tuple[int, str] | None:
    """Its index and its text."""
    select = """SELECT idx, body FROM message
                WHERE session = (SELECT key FROM active_session WHERE id = ?) AND idx NOT NULL AND id = ? LIMIT 1"""
    return next(((index, unpack(body)) for index, body in db.rows(select, session, message)), None)


def first_index(db: Database, session: int) -> Any:
    """Of the messages that were not taken back. None if all were."""
    return db.value(f"SELECT min(idx) FROM message WHERE session = ? AND NOT flags & {TAKEN_BACK}", session)


def at_work(db: Database, provider: str, time: int) -> list[tuple[str, str, str | None]]:
    """Id, project path and remote."""
    select = f"""SELECT id, coalesce(project_path, ''), remote FROM active_session s
                 WHERE provider = ? AND parent IS NULL AND ? BETWEEN started AND updated AND {IS_OWN}"""
    return db.rows(select, provider, time)


def any_written_between(db: Database, first: int, last: int) -> bool:
    """On this machine, deleted ones too."""
    select = """SELECT 1 FROM copy JOIN any_session ON any_session.key = copy.session
                WHERE +source NOT NULL AND copy.updated BETWEEN ? AND ? LIMIT 1"""
    return bool(db.value(select, first, last))


def in_projects(db: Database) -> list[tuple[str, str | None, int, str, str]]:
    """Project path, remote, key, id and title, the newest first."""
    return db.rows(
        f"""SELECT project_path, remote, key, id, title FROM active_session s
            WHERE parent IS NULL AND project_path NOT NULL AND {IS_OWN} ORDER BY updated DESC, id"""
    )


def newest_key(db: Database) -> int:
    return int(db.value("SELECT coalesce(max(key), 0) FROM session"))


def titles_after(db: Database, key: int) -> list[str]:
    return db.column("SELECT title FROM session WHERE key > ? AND provider != ?", key, DOCUMENT)
