"""Reading what sessions did, and where."""

from collections.abc import Iterator
from typing import Any

from vibemem.projects import Place
from vibemem.store.addresses import KIND_BITS, SESSION_SHIFT, SLOT_MASK, TOOL_BIT
from vibemem.store.belonging import Condition
from vibemem.store.bodies import unpack
from vibemem.store.database import Database
from vibemem.store.environments import WITH_ENVIRONMENT
from vibemem.store.flags import DROPPED, FAILED, OF_OUTCOME, OUTCOME_MASK, POLL, REWOUND
from vibemem.store.lists import IN_LIST, as_json
from vibemem.store.pairing import LONG_RUNNING
from vibemem.store.tombstones import with_descendants

TAKEN_BACK = REWOUND | DROPPED

# For `message m`: a fork repeats its original's calls, but did not make them.
FIRST_HAND = "NOT EXISTS (SELECT 1 FROM copied WHERE session = m.session AND m.address BETWEEN first AND last)"
# Given a session's first address and a kind's bits. The index alone leads past any amount of tool text.
_TALK_OF_KIND = f"address >= ?1 AND address < ?1 + {TOOL_BIT} AND address & {SLOT_MASK} = ?2"
# For `message m`: where it ran, if that is recorded. It may be relative to the session's folder.
FOLDER = "(SELECT folder FROM environment WHERE copy = m.copy AND number = m.environment)"
_TOUCHES = f"""
    touch CROSS JOIN message m ON m.key = touch.message CROSS JOIN active_session s ON s.key = m.session
    WHERE m.idx IS NOT NULL AND {FIRST_HAND} AND NOT m.flags & {FAILED} AND NOT coalesce((
        SELECT flags & {FAILED} OR flags & {OUTCOME_MASK} IN ({OF_OUTCOME["cancelled"]}, {OF_OUTCOME["denied"]})
        FROM message WHERE session = m.session AND call = m.call AND kind = 'tool_result' AND m.call NOT NULL
        AND idx > m.idx AND idx <= m.idx + {LONG_RUNNING} ORDER BY idx LIMIT 1
    ), {{unanswered}})"""
# The files of the calls that are shown, were made by their own session, and went through.
TOUCHES = _TOUCHES.format(unanswered="m.kind = 'tool_call' AND m.call NOT NULL AND m.details NOT NULL")
_MATCHING = f"""tool_words CROSS JOIN message m ON m.address = tool_words.rowid
                CROSS JOIN active_session s ON s.key = m.session WHERE tool_words MATCH ? AND {FIRST_HAND}"""


def workplace(db: Database, session: int) -> list[Any]:
    """Where it ran, the top of that working tree, the top of the main one, and its remote."""
    return list(db.rows("SELECT cwd, checkout, project_path, remote FROM any_entry WHERE key = ?", session)[0])


def call_facts(db: Database, session: int, start: int, stop: int) -> dict[int, list[Any]]:
    """By the key of each call: its tool, time, branch and folder, and whether it has details."""
    select = f"""SELECT key, coalesce(tool, ''), coalesce(time, 0), branch, folder, details NOT NULL
                 FROM {WITH_ENVIRONMENT} WHERE session = ? AND idx >= ? AND idx < ? AND kind = 'tool_call'"""
    return {key: facts for key, *facts in db.rows(select, session, start, stop)}


def content(db: Database, message: int) -> tuple[str | bytes, str | bytes | None]:
    """Its body and its details, as they are stored."""
    return next(iter(db.rows("SELECT body, details FROM message WHERE key = ?", message)), ("", None))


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


def prompt_times(db: Database, session: int) -> list[tuple[int, str, int | None]]:
    """Index, id and time of each."""
    select = f"SELECT idx, id, time FROM message INDEXED BY message_by_address WHERE {_TALK_OF_KIND} ORDER BY address"
    return db.rows(select, session << SESSION_SHIFT, KIND_BITS["user"])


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
                   SELECT idx FROM message WHERE session = m.session AND call = m.call AND kind = 'tool_call'
                   AND NOT flags & {POLL} AND idx < m.idx AND idx >= m.idx - {LONG_RUNNING} ORDER BY idx DESC LIMIT 1
               ) END AS asked, coalesce(m.time, s.updated, 0)
        FROM {_MATCHING} AND {condition} AND asked IS NOT NULL"""
    return db.rows(select, expression, *values)


def calls_naming(db: Database, expression: str, folder: str | None, ours: Condition) -> Iterator[Any]:
    """The calls whose own text meets an expression for FTS5, or that ran in a folder whose path holds `folder`.

    Body, details, session, index, time, folder, the session's folder, and whether the session is `ours`.
    """
    condition, values = ours
    columns = f"body, details, m.session, m.idx, coalesce(m.time, s.updated, 0), {FOLDER}, s.cwd, {condition}"
    is_call = f"tool_words.rowid & {SLOT_MASK} = {KIND_BITS['tool_call'] & SLOT_MASK}"
    yield from db.execute(f"SELECT {columns} FROM {_MATCHING} AND {is_call}", (*values, expression))
    if folder:
        select = f"""SELECT {columns} FROM environment e CROSS JOIN copy ON copy.key = e.copy
                     CROSS JOIN active_session s ON s.key = copy.session CROSS JOIN message m ON m.session = s.key
                     WHERE instr(e.folder, ?) AND {condition} AND (m.copy, m.environment) = (e.copy, e.number)
                     AND m.kind = 'tool_call' AND m.idx NOT NULL AND {FIRST_HAND}"""
        yield from db.execute(select, (*values, folder, *values))


def writes_like(db: Database, name: str, is_folder: bool, ours: Condition, reads: bool) -> list[Any]:
    """Those that may concern `name`, and with `reads` also the reads, and the calls that have no result.

    Session, index, time, path, folder, whether the session is `ours`, its folders.
    """
    condition, values = ours
    # SQLite folds the case of ASCII only, and below a folder a relative path need not name it.
    pattern = "%" + "".join(letter if letter.isascii() else "%" for letter in name[-200:]) + "%"
    touches = _TOUCHES.format(unanswered="FALSE") if reads else f"{TOUCHES} AND touch.written"
    select = f"""
        SELECT m.session, m.idx, coalesce(m.time, s.updated, 0), touch.path, {FOLDER}, {condition},
               s.cwd, s.checkout, s.project_path
        FROM {touches} AND (touch.path LIKE ? OR (? AND touch.path NOT LIKE '/%'))"""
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


def read_by(db: Database, message: int) -> list[str]:
    return db.column("SELECT path FROM touch WHERE message = ? AND NOT written", message)


def family(db: Database, session: int) -> list[tuple[int, int]]:
    """It and its sub-agents at any depth, each with the time at which it started."""
    ids = with_descendants(db, db.column("SELECT id FROM session WHERE key = ?", session))
    select = f"SELECT key, coalesce(started, 0) FROM active_session WHERE id {IN_LIST} ORDER BY 2, id"
    return db.rows(select, as_json(ids))


def copied_calls(db: Database, session: int) -> set[int]:
    """The indexes of the messages that a fork copied."""
    select = """SELECT idx FROM copied c JOIN message m ON m.address BETWEEN c.first AND c.last WHERE c.session = ?"""
    return set(db.column(select, session))


def copied_from(db: Database, session: int) -> list[str]:
    select = "SELECT DISTINCT id FROM copied JOIN active_session ON key = origin WHERE session = ? AND first & ?"
    return db.column(select, session, TOOL_BIT)


def copied_originals(db: Database, session: int) -> set[tuple[int, int]]:
    """Session and index of the calls that a fork copied, where they were made."""
    select = """SELECT session, idx FROM message WHERE session IN (SELECT origin FROM copied WHERE session = ?1)
                AND kind = 'tool_call' AND digest IN (SELECT digest FROM message WHERE session = ?1)"""
    return set(map(tuple, db.rows(select, session)))


def time_of(db: Database, session: int, index: int) -> int:
    select = """SELECT coalesce((SELECT time FROM message WHERE session = s.key AND idx <= ? ORDER BY idx DESC LIMIT 1),
                                s.updated, 0) FROM any_session s WHERE key = ?"""
    return int(db.value(select, index, session))


def sessions_beside(db: Database, session: int) -> dict[int, list[Any]]:
    """Those of the same machine, oldest first: the top of the working tree, and the first and last time."""
    select = """SELECT key, coalesce(checkout, ''), coalesce(started, 0), coalesce(updated, 0) FROM active_session
                WHERE host_id IS (SELECT host FROM session WHERE key = ?) ORDER BY started"""
    return {key: facts for key, *facts in db.rows(select, session)}


def calls_between(db: Database, session: int, first: int, last: int) -> Iterator[Any]:
    """Index, time and body of a session's own calls that name no files, and whether each has details."""
    select = f"""SELECT idx, coalesce(time, s.updated, 0) AS made, body, details NOT NULL
                 FROM any_session s CROSS JOIN message m ON m.session = s.key
                 WHERE s.key = ? AND idx NOT NULL AND kind = 'tool_call' AND made BETWEEN ? AND ? AND {FIRST_HAND}
                 AND NOT EXISTS (SELECT 1 FROM touch WHERE message = m.key AND (written OR details IS NULL))
                 ORDER BY idx"""
    return db.execute(select, (session, first, last))
