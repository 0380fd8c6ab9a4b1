"""Deletes and restores. The latest action on a subject wins, in whatever order actions arrive."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from vibemem.base import times
from vibemem.store import exclusions, expiry
from vibemem.store.database import Database
from vibemem.store.duplicates import duplicates_of, original_of

SHOWN, DELETED, EXCLUDED = range(3)
"""The values of `session.hidden`."""
PURGED_ITSELF = "SELECT subject FROM purged WHERE parent IS NULL OR parent NOT IN (SELECT subject FROM purged)"
"""The subjects that are purged here, less the sub-agents of those."""


class Action(NamedTuple):
    """A row of `tombstone`. Of two on one subject, the greater wins."""

    subject: str
    """A session's id, or `note:` and a note's."""
    clock: int
    writer: str
    deleted: bool
    purge: bool


def latest(db: Database, subject: str) -> Action | None:
    rows = db.rows("SELECT * FROM tombstone WHERE subject = ?", subject)
    return Action(*rows[0]) if rows else None


def apply(db: Database, action: Action) -> bool:
    """Keep `action` if it is the latest on its subject. The caller then refreshes what is hidden."""
    apply_to_purges(db, action)
    return _keep_if_latest(db, "tombstone", action)


def apply_to_purges(db: Database, action: Action) -> None:
    """A purge stands until a later restore, whatever plain deletes come between or after."""
    if action.purge or not action.deleted:
        _keep_if_latest(db, "purge_or_restore", action)


def _keep_if_latest(db: Database, table: str, action: Action) -> bool:
    if any(known >= action for known in db.rows(f"SELECT * FROM {table} WHERE subject = ?", action.subject)):
        return False
    db.execute(f"INSERT OR REPLACE INTO {table} VALUES (?, ?, ?, ?, ?)", action)
    return True


def write(db: Database, subject: str, writer: str, deleted: bool, purge: bool = False) -> None:
    """Record an action of this machine's, which is later than all that it has seen, however wrong its clock is."""
    clock = max(times.now(), db.value("SELECT coalesce(max(clock), 0) FROM tombstone") + 1)
    apply(db, Action(subject, clock, writer, deleted, purge))


def line_of(subject: str, parent_of: Callable[[str], str | None]) -> list[str]:
    """The subject, its parent, and so on up, until one comes again."""
    line = [subject]
    while (parent := parent_of(line[-1])) and parent not in line:
        line.append(parent)
    return line


def ancestry(db: Database, session: str, parent: str | None = None) -> list[str]:
    """The session, its parent or original, and so on up. `parent` serves for a session that is not stored."""
    stored = """SELECT parent FROM session JOIN copy ON copy.key = shown WHERE id = ?1
                UNION ALL SELECT parent FROM purged WHERE subject = ?1"""
    given = {session: parent}
    return line_of(session, lambda id: given.get(id) or db.value(stored, id) or original_of(id))


def with_descendants(db: Database, sessions: Iterable[str]) -> list[str]:
    """The sessions, then their sub-agents and theirs, purged ones too."""
    family = list(dict.fromkeys(sessions))
    known = set(family)
    children = """SELECT id FROM copy JOIN session ON session.shown = copy.key AND session.key = copy.session
                  WHERE parent = ?1 UNION SELECT subject FROM purged WHERE parent = ?1"""
    for id in family:
        new = [
            child for child in dict.fromkeys([*db.column(children, id), *duplicates_of(db, id)]) if child not in known
        ]
        family += new
        known.update(new)
    return family


def is_purged(db: Database, session: str, parent: str | None = None) -> bool:
    """Whether this machine must not store the session's text."""
    return any(is_marked_purged(db, id) for id in ancestry(db, session, parent))


def is_marked_purged(db: Database, subject: str) -> bool:
    """Itself, whatever became of its parent."""
    return bool(db.value("SELECT 1 FROM purged WHERE subject = ?", subject))


def mark_purged(db: Database, subject: str, parent: str | None = None) -> None:
    """Bar it from being stored again."""
    db.execute("INSERT OR IGNORE INTO purged VALUES (?, ?, ?)", (subject, parent, times.now()))


def lift_purge(db: Database, subject: str) -> bool:
    """Returns whether there was one."""
    return bool(db.rows("DELETE FROM purged WHERE subject = ? RETURNING 1", subject))


def is_deleted(db: Database, session: str) -> bool:
    """A sub-agent follows its parent's delete, unless it was itself restored afterwards."""
    restored = 0
    for id in ancestry(db, session):
        if action := latest(db, id):
            if action.deleted and action.clock >= restored:
                return True
            restored = max(restored, 0 if action.deleted else action.clock)
    return False


def deletes(db: Database) -> set[str]:
    """The subjects whose latest action is one."""
    return set(db.column("SELECT subject FROM tombstone WHERE deleted"))


def deleted_sessions(db: Database) -> list[str]:
    """Those that were named, without their sub-agents."""
    subjects = "SELECT subject FROM tombstone WHERE deleted UNION SELECT subject FROM purged"
    return db.column(f"SELECT subject FROM ({subjects}) WHERE subject NOT LIKE 'note:%'")


def refresh_hidden(db: Database, sessions: Iterable[int]) -> set[int]:
    """Update `session.hidden` for these keys and their sub-agents. Returns the keys that changed."""
    rules = exclusions.in_force(db)
    pending, visited, changed = set(sessions), set(), set()
    while pending:
        visited.add(key := pending.pop())
        [(id, was_hidden)] = db.rows("SELECT id, hidden FROM session WHERE key = ?", key)
        line = ancestry(db, id)
        if rules and exclusions.cover(db, rules, line):
            hidden = EXCLUDED
        else:
            hidden = DELETED if is_deleted(db, id) or is_purged(db, id) or expiry.covers(db, line) else SHOWN
        if hidden != was_hidden:
            db.execute("UPDATE session SET hidden = ? WHERE key = ?", (hidden, key))
            changed.add(key)
        pending |= set(db.column("SELECT session FROM copy WHERE parent = ?", id)) - visited
    return changed
