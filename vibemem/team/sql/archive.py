"""Reading from the local archive what may go to the team."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from vibemem.store.addresses import SESSION_SHIFT
from vibemem.store.belonging import Condition
from vibemem.store.database import Database
from vibemem.store.environments import WITH_ENVIRONMENT
from vibemem.store.ownership import IS_OWN
from vibemem.sync.format import Turn
from vibemem.sync.sql.contents import TOUCHED_FILES

_MOST_FILES = 5000


class Outline(NamedTuple):
    key: int
    id: str
    parent: str | None
    is_placed: bool
    updated: int
    messages: int
    state: str
    """It changes whenever the session does."""


def outlines(db: Database) -> list[Outline]:
    """Of the user's own sessions that are shown, the latest first."""
    rows = db.rows(
        f"""SELECT key, id, parent, project_path NOT NULL, coalesce(updated, 0), messages, json_array(
               host, project_path, remote,
               (SELECT group_concat(writer || generation) FROM copy WHERE session = s.key),
               (SELECT group_concat(id || clock) FROM mark WHERE session = s.id),
               (SELECT model || state FROM embedded WHERE session = s.key))
           FROM active_session s WHERE {IS_OWN} ORDER BY updated DESC, id"""
    )
    return list(map(Outline._make, rows))


def keys_among(db: Database, project: Condition) -> set[int]:
    condition, values = project
    return set(db.column(f"SELECT key FROM active_session s WHERE {condition}", *values))


def hidden_states(db: Database) -> dict[str, int]:
    return dict(db.rows("SELECT id, hidden FROM any_session"))


def copied_stretches(db: Database) -> list[tuple[int, int, int, int]]:
    """For each: the fork, the original, and its first and last address within the session."""
    return db.rows("SELECT session, origin, first % ?1, last % ?1 FROM copied ORDER BY 1, 3", 1 << SESSION_SHIFT)


def particulars(db: Database, session: int) -> tuple[str | None, int, bool]:
    """Its remote, how many messages are conversation, and whether its title is more than its first prompt."""
    select = "SELECT remote, s.talk, titled FROM active_session s JOIN session USING (key) WHERE key = ?"
    [(remote, talk, titled)] = db.rows(select, session)
    return remote, talk, bool(titled)


def ever_used(db: Database, session: int, column: str) -> list[str]:
    """`column` is `branch` or `model`."""
    return db.column(
        f"""SELECT environment.{column} FROM environment JOIN copy ON copy.key = copy
            WHERE session = ?1 AND environment.{column} NOT NULL
            UNION SELECT {column} FROM copy WHERE session = ?1 AND {column} NOT NULL""",
        session,
    )


def touched_files(db: Database, session: int) -> list[str]:
    select = """SELECT path FROM message JOIN touch ON touch.message = key WHERE session = ? AND kind = 'tool_call'
                GROUP BY path ORDER BY max(written) DESC, path LIMIT ?"""
    return db.column(select, session, _MOST_FILES)


def turns(db: Database, session: int) -> Iterator[tuple[int, int, Turn]]:
    """Each with its index and its address within the session. Pictures and requests are left out."""
    rows: Any = db.execute(
        f"""SELECT idx, address % ?, id, kind, time, tool, call, flags, {TOUCHED_FILES}, body,
                   exit_status, details, branch, folder, model
            FROM {WITH_ENVIRONMENT} WHERE session = ? AND idx NOT NULL ORDER BY idx""",
        (1 << SESSION_SHIFT, session),
    )
    return ((index, address, Turn(*turn)) for index, address, *turn in rows)


def vectors(db: Database, session: int, model: str) -> list[tuple[int, int, bytes]]:
    """The index, the address within the session and the packed vector of each prompt and reply that has one."""
    select = """SELECT idx, address % ?, data FROM message JOIN vector USING (digest)
                WHERE session = ? AND idx NOT NULL AND kind IN ('user', 'assistant') AND vector.model = ?"""
    return db.rows(select, 1 << SESSION_SHIFT, session, model)
