"""Reading what sessions did, and where."""

from typing import Any

from vibemem.projects import Place
from vibemem.store.addresses import KIND_BITS, SESSION_SHIFT, SLOT_MASK, TOOL_BIT
from vibemem.store.belonging import Condition
from vibemem.store.bodies import unpack
from vibemem.store.database import Database
from vibemem.store.flags import DROPPED, FAILED, REWOUND
from vibemem.store.sessions import PARALLEL_CALLS

TAKEN_BACK = REWOUND | DROPPED

# For `message m`: a fork repeats its original's calls, but did not make them.
FIRST_HAND = "NOT EXISTS (SELECT 1 FROM copied WHERE session = m.session AND m.address BETWEEN first AND last)"
# Given a session's first address and a kind's bits. The index alone leads past any amount of tool text.
_TALK_OF_KIND = f"address >= ?1 AND address < ?1 + {TOOL_BIT} AND address & {SLOT_MASK} = ?2"
# The files of the calls that are shown, were made by their own session, and did not fail.
TOUCHES = f"""
    touch CROSS JOIN message m ON m.key = touch.message CROSS JOIN active_session s ON s.key = m.session
    WHERE m.idx IS NOT NULL AND {FIRST_HAND} AND NOT m.flags & {FAILED} AND NOT coalesce((
        SELECT flags & {FAILED} FROM message WHERE session = m.session AND call = m.call
        AND idx > m.idx AND idx <= m.idx + {PARALLEL_CALLS} ORDER BY idx LIMIT 1), 0)"""


def tool_messages(db: Database, session: int, start: int, stop: int) -> list[tuple[int, int, str, str, int, int]]:
    """Key, index, kind, tool, the number of the call, and flags."""
    select = """SELECT key, idx, kind, coalesce(tool, ''), call, flags FROM message
                WHERE session = ? AND idx >= ? AND idx < ? AND kind IN ('tool_call', 'tool_result') ORDER BY idx"""
    return db.rows(select, session, start, stop)


def text_of(db: Database, message: int) -> str:
    return unpack(db.value("SELECT body FROM message WHERE key = ?", message))


def written_by(db: Database, message: int) -> list[str]:
    return db.column("SELECT path FROM touch WHERE message = ? AND written", message)


def said(
    db: Database, session: int, kind: str, limit: int, before: int, first: bool, skip: int
) -> list[tuple[int, str]]:
    select = f"""SELECT idx, body FROM message INDEXED BY message_by_address
                 WHERE {_TALK_OF_KIND} AND idx < ?3 AND NOT flags & ?4
                 ORDER BY address {"ASC" if first else "DESC"} LIMIT ?5"""
    rows = db.rows(select, session << SESSION_SHIFT, KIND_BITS[kind], before, skip, limit)
    return [(index, unpack(body)) for index, body in rows]


def own_prompts(db: Database, session: int) -> list[tuple[int, str, int | None, str]]:
    """Index, id, time and text of those that were neither taken back nor copied by a fork."""
    select = f"""SELECT idx, id, time, body FROM message AS m INDEXED BY message_by_address
                 WHERE {_TALK_OF_KIND} AND NOT flags & {TAKEN_BACK} AND {FIRST_HAND} ORDER BY address"""
    rows = db.rows(select, session << SESSION_SHIFT, KIND_BITS["user"])
    return [(index, id, time, unpack(body)) for index, id, time, body in rows]


def opening_task(db: Database, session: int) -> str | None:
    body = db.value(
        "SELECT body FROM message WHERE session = ? AND idx = 0 AND kind IN ('tool_call', 'summary')", session
    )
    return None if body is None else unpack(body)


def calls_matching(db: Database, expression: str, among: Condition) -> list[tuple[int, int, int]]:
    """Session, index and time of the calls whose text or output meets an expression for FTS5."""
    condition, values = among
    select = f"""
        SELECT DISTINCT m.session, CASE m.kind WHEN 'tool_call' THEN m.idx ELSE (
                   SELECT max(idx) FROM message WHERE session = m.session AND call = m.call AND kind = 'tool_call'
                   AND idx < m.idx AND idx >= m.idx - {PARALLEL_CALLS}) END AS asked, coalesce(m.time, s.updated, 0)
        FROM tool_words CROSS JOIN message m ON m.address = tool_words.rowid
                        CROSS JOIN active_session s ON s.key = m.session
        WHERE tool_words MATCH ? AND {condition} AND {FIRST_HAND} AND asked IS NOT NULL"""
    return db.rows(select, expression, *values)


def writes_like(db: Database, name: str, is_folder: bool, ours: Condition) -> list[Any]:
    """Those that may concern `name`: session, index, time, path, the session's folders, and whether it is `ours`."""
    condition, values = ours
    # SQLite folds the case of ASCII only, and below a folder a relative path need not name it.
    pattern = "%" + "".join(letter if letter.isascii() else "%" for letter in name[-200:]) + "%"
    select = f"""
        SELECT m.session, m.idx, coalesce(m.time, s.updated, 0), touch.path, s.cwd, s.checkout, s.project_path,
               {condition}
        FROM {TOUCHES} AND touch.written AND (touch.path LIKE ? OR (? AND touch.path NOT LIKE '/%'))"""
    return db.rows(select, *values, pattern, is_folder)


def recorded_place(db: Database, folder: str) -> Place | None:
    """As it was when a session last ran there."""
    select = """SELECT checkout, project_path, remote FROM copy
                WHERE ? IN (cwd, checkout) AND project_path NOT NULL ORDER BY updated DESC LIMIT 1"""
    return next(map(Place._make, db.rows(select, folder)), None)


def recorded_projects(db: Database, among: Condition) -> list[tuple[str, str | None, str | None]]:
    """Path, remote and host: this machine's first, and then the latest."""
    condition, values = among
    select = f"""SELECT project_path, remote, host_id FROM active_session s WHERE {condition} AND project_path NOT NULL
                 GROUP BY 1, 2, 3 ORDER BY host_id IS ? DESC, max(updated) DESC"""
    return db.rows(select, *values, db.meta("host"))


def project_paths(db: Database) -> list[str]:
    return db.column("SELECT DISTINCT project_path FROM copy")


def checkouts(db: Database) -> list[str]:
    return db.column("SELECT DISTINCT checkout FROM copy WHERE checkout IS NOT NULL")
