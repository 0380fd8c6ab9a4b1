"""Finding the sessions that a briefing tells of."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from vibemem.history.sql import TAKEN_BACK
from vibemem.store.belonging import Condition
from vibemem.store.database import Database
from vibemem.store.lists import IN_LIST, as_json
from vibemem.store.ownership import IS_OWN


class Recent(NamedTuple):
    key: int
    is_subagent: bool
    is_headless: bool
    updated: int


def recent(db: Database, among: Condition, without: Sequence[str], limit: int) -> list[Recent]:
    """The person's own sessions, then scripts', then sub-agents', and of each the latest first."""
    condition, values = among
    select = f"""SELECT key, parent IS NOT NULL, headless IS 1, coalesce(updated, 0) FROM active_session s
                 WHERE {condition} AND NOT EXISTS (SELECT 1 FROM json_each(?) WHERE value IN (s.id, s.parent))
                 AND {IS_OWN} ORDER BY 2, 3, updated DESC, id LIMIT ?"""
    return [Recent(*row) for row in db.rows(select, *values, as_json(without), limit)]


def latest_subagents(db: Database, parent: str, limit: int) -> list[tuple[int, int]]:
    """Each one's key, and how many messages it has. Only someone else's session has sub-agents of theirs."""
    select = f"""SELECT key, messages FROM active_session s WHERE key IN (SELECT session FROM copy WHERE parent = ?1)
                 AND ({IS_OWN} OR NOT (SELECT {IS_OWN} FROM session s WHERE id = ?1)) ORDER BY updated DESC LIMIT ?2"""
    return db.rows(select, parent, limit)


def has_calls(db: Database, session: int, start: int, stop: int) -> bool:
    select = "SELECT 1 FROM message WHERE session = ? AND idx >= ? AND idx < ? AND kind = 'tool_call' LIMIT 1"
    return bool(db.value(select, session, start, stop))


def last_kind(db: Database, session: int, start: int) -> str:
    """Compacting and a late notice from the background are not the agent's turn, and do not count."""
    select = f"""SELECT kind FROM message WHERE session = ? AND idx >= ? AND NOT flags & {TAKEN_BACK}
                 AND kind NOT IN ('summary', 'tool_result') ORDER BY idx DESC LIMIT 1"""
    return db.value(select, session, start) or ""


def with_forks(db: Database, ids: Collection[str]) -> list[int]:
    """The keys of these sessions, of those that they were forked from, and of their forks."""
    select = f"""WITH own AS (SELECT key FROM session WHERE id {IN_LIST})
                 SELECT key FROM own UNION SELECT origin FROM copied WHERE session IN own
                 UNION SELECT session FROM copied WHERE origin IN own"""
    return db.column(select, as_json(ids))
