"""The notes that a dream examines, and those that wait for a person."""

from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from vibemem.base import times
from vibemem.notes.sql.expressions import LIVING, strength
from vibemem.store.database import Database

# For a row of `note`, given the time.
AWAITS_A_PERSON = """(state = 'candidate' OR clashes != '' OR withheld) AND NOT deleted
                     AND (clashes != '' OR twin_of IS NULL AND coalesce(expires > ?, TRUE))"""
_IS_SETTLED = "clashes = '' AND coalesce(expires > ?1, TRUE)"
_IS_OPEN = f"state != 'archived' AND NOT pinned AND {_IS_SETTLED}"
_IS_PIN = f"state = 'active' AND pinned AND NOT withheld AND {_IS_SETTLED}"


class Entry(NamedTuple):
    slug: str
    revision: str
    scope: str
    is_open: bool
    is_pin: bool
    depths: str
    words: str | None


def living(db: Database) -> dict[str, Entry]:
    """By id, the eldest first."""
    select = f"""SELECT note.id, slug, note.revision, project, {_IS_OPEN}, {_IS_PIN}, coalesce(depths, ''), words
                 FROM note LEFT JOIN dreamt_note USING (id, revision) WHERE {LIVING} ORDER BY created, note.id"""
    return {id: Entry(*entry) for id, *entry in db.rows(select, times.now())}


def store_examined(db: Database, rows: Iterable[tuple[str, str, str, str]]) -> None:
    db.executemany("INSERT OR REPLACE INTO dreamt_note VALUES (?, ?, ?, ?)", rows)
    db.execute(f"DELETE FROM dreamt_note WHERE id NOT IN (SELECT id FROM note WHERE {LIVING})")


def weaker_than(db: Database, limit: float) -> list[tuple[str, int, bool, float]]:
    """Id, last use, whether it was called stale, and strength, the weakest first. None that is yet to fall due."""
    select = f"""SELECT id, used, doubted, {strength()} AS strength FROM note
                 WHERE state = 'active' AND kind != 'preference' AND coalesce(due < ?, TRUE) AND strength < ?
                 ORDER BY strength, id"""
    return db.rows(select, date.today().isoformat(), limit)


def unsorted(db: Database) -> list[str]:
    return db.column("SELECT id FROM note_unsorted JOIN note ON id = note WHERE kind = 'fact' ORDER BY created, id")


def out_of_sessions(db: Database) -> list[tuple[str, int, int, str]]:
    """Those that an agent wrote or that cite a message: id, when created and updated, and the citations as JSON."""
    return db.rows(
        """SELECT note.id, created, updated, coalesce(body ->> 'messages', '[]')
           FROM note JOIN note_revision ON note_revision.id = revision
           WHERE json_valid(body) AND (body ->> '$.author.kind' = 'agent' OR body ->> 'messages' NOT NULL)"""
    )


def awaiting_a_person(db: Database) -> list[tuple[str, str, str]]:
    """Slug, revision and clashes."""
    select = f"SELECT slug, revision, clashes FROM note WHERE {AWAITS_A_PERSON} ORDER BY updated DESC, id"
    return db.rows(select, times.now())


def with_proposed_changes(db: Database) -> list[tuple[str, str, str, bool]]:
    """Id, slug, revision and whether it is deleted."""
    return db.rows("SELECT id, slug, revision, deleted FROM note WHERE proposals != '' ORDER BY updated DESC, id")
