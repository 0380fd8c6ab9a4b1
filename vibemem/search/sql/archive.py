"""Reading sessions and their messages. A session is given by its key, and a message by its address."""

from collections.abc import Iterable
from typing import NamedTuple

from vibemem.search.memo import until_changed
from vibemem.store.addresses import SESSION_SHIFT
from vibemem.store.database import Database
from vibemem.store.filters import Selection
from vibemem.store.flags import FAILED, REWOUND
from vibemem.store.lists import IN_LIST, as_json
from vibemem.store.tombstones import EXCLUDED
from vibemem_providers.model import Kind


class Totals(NamedTuple):
    sessions: int
    talk: int
    messages: int


class Facts(NamedTuple):
    """What ranking needs to know of a session."""

    talk: int
    messages: int
    started: int | None
    updated: int | None
    is_automated: bool
    """It is a sub-agent, or a run with nobody at the keyboard."""
    id: str


@until_changed(most=1)
def totals(db: Database) -> Totals:
    [row] = db.rows("SELECT count(*), total(talk), total(messages) FROM session")
    return Totals(*map(int, row))


def facts(db: Database, selection: Selection, sessions: set[int]) -> dict[int, Facts]:
    """Of those that are in the selection."""
    known = _known_facts(db, selection.where, *selection.values)
    if new := sessions.difference(known):
        rows = db.rows(
            f"""SELECT s.key, talk, messages, started, updated, parent IS NOT NULL OR headless IS 1, s.id
                FROM active_entry s WHERE s.key {IN_LIST} AND {selection.where}""",
            as_json(new),
            *selection.values,
        )
        known |= dict.fromkeys(new) | {row[0]: Facts(*row[1:]) for row in rows}
    return {session: found for session in sessions if (found := known[session])}


@until_changed(most=2)
def _known_facts(db: Database, *selection: object) -> dict[int, Facts | None]:
    """It fills as sessions are asked about. None is for one that is not in the selection."""
    return {}


def leave_out(selection: Selection, ids: Iterable[str]) -> None:
    """Take these sessions and their sub-agents out of the selection."""
    selection.require(
        """s.id NOT IN (WITH RECURSIVE family (id) AS (
               SELECT value FROM json_each(?)
               UNION SELECT session.id FROM family JOIN copy ON copy.parent = family.id
                                                   JOIN session ON session.key = copy.session)
           SELECT id FROM family)""",
        as_json(ids),
    )


def copied_text(db: Database, forks: Iterable[int]) -> list[tuple[int, int, int, int, bool]]:
    """For each stretch: the fork, the original, its first and last address, and whether the title was copied too."""
    # Some agents name a fork after the original's title or first prompt, with a mark at the end.
    return db.rows(
        f"""SELECT copied.session, origin, first, last,
                   fork.title = elder.title OR fork.title LIKE '% (branch%)' OR fork.title LIKE '% (fork%)'
            FROM copied
            CROSS JOIN session fork ON fork.key = copied.session CROSS JOIN session elder ON elder.key = origin
            WHERE copied.session {IN_LIST}""",
        as_json(forks),
    )


def titles(db: Database, sessions: Iterable[int]) -> dict[int, str]:
    return dict(db.rows(f"SELECT key, title FROM session WHERE key {IN_LIST}", as_json(sessions)))


def has_active_sessions(db: Database) -> bool:
    return bool(db.value("SELECT 1 FROM active_entry LIMIT 1"))


def has_excluded_sessions(db: Database) -> bool:
    select = "SELECT 1 FROM any_session WHERE hidden = ? UNION ALL SELECT 1 FROM left_out LIMIT 1"
    return bool(db.value(select, EXCLUDED))


def has_had_sessions(db: Database) -> bool:
    select = "SELECT 1 FROM any_session UNION ALL SELECT 1 FROM purged WHERE subject NOT LIKE 'note:%' LIMIT 1"
    return bool(db.value(select))


def message(db: Database, address: int) -> tuple[int, Kind, str | None, str | bytes] | None:
    """Its index, kind, tool and packed body."""
    return next(iter(db.rows("SELECT idx, kind, tool, body FROM message WHERE address = ?", address)), None)


def said_or_failed(db: Database, addresses: Iterable[int]) -> list[int]:
    """Those that are prompts, replies, summaries or the output of a call that failed, and were not taken back."""
    select = f"""SELECT address FROM message WHERE address {IN_LIST} AND NOT flags & {REWOUND}
                 AND (kind IN ('user', 'assistant', 'summary') OR kind = 'tool_result' AND flags & {FAILED})
                 ORDER BY address"""
    return db.column(select, as_json(addresses))


def indexes(db: Database, addresses: Iterable[int]) -> list[int]:
    return db.column(f"SELECT idx FROM message WHERE address {IN_LIST} ORDER BY idx", as_json(addresses))


def addresses(db: Database, session: int, most: int | None = None) -> list[int]:
    """Those of conversation first."""
    select = "SELECT address FROM message WHERE address >= ? AND address < ? ORDER BY address LIMIT ?"
    return db.column(select, session << SESSION_SHIFT, (session + 1) << SESSION_SHIFT, most or -1)


def addresses_between(db: Database, session: int, since: int, until: int) -> list[int]:
    """A message with no time is among them."""
    select = "SELECT address FROM message WHERE session = ? AND coalesce(time BETWEEN ? AND ?, TRUE)"
    return db.column(select, session, since, until)


def turns_and_calls(db: Database, session: int, most: int) -> list[tuple[Kind, str | bytes]]:
    """The kind and packed body of its prompts and replies, and then of its tool calls."""
    select = """SELECT kind, body FROM message WHERE session = ? AND idx IS NOT NULL
                AND kind IN ('user', 'assistant', 'tool_call') ORDER BY kind = 'tool_call', idx LIMIT ?"""
    return db.rows(select, session, most)


def most_written_paths(db: Database, session: int, most: int) -> list[str]:
    select = """SELECT path FROM message JOIN touch ON touch.message = key WHERE session = ? AND written
                GROUP BY path ORDER BY count(*) DESC, path LIMIT ?"""
    return db.column(select, session, most)
