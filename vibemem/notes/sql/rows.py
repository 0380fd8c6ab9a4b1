"""Looking notes up in the table `note`, which has what selecting and ranking need of each."""

from collections.abc import Iterable
from datetime import date
from typing import Any, NamedTuple

from vibemem.base import times
from vibemem.notes.models import NoteCounts
from vibemem.notes.sql.expressions import LIVING, strength
from vibemem.store.database import Database
from vibemem.store.lists import IN_LIST, as_json


class NoteRow(NamedTuple):
    id: str
    revision: str
    slug: str
    wanted_slug: str
    fingerprint: str
    project: str
    source: str | None
    clashes: str
    proposals: str
    twin_of: str | None
    state: str
    superseded: bool
    deleted: bool
    doubted: bool
    updated: int
    awaits_approval: bool
    strength: float


def where(db: Database, clauses: str, *values: Any) -> list[NoteRow]:
    """For the modules beside this one."""
    columns = f"{', '.join(NoteRow._fields[:-2])}, state = 'candidate' OR withheld, {strength(now='?')}"
    return list(map(NoteRow._make, db.rows(f"SELECT {columns} FROM note WHERE {clauses}", times.now(), *values)))


def get(db: Database, id: str) -> NoteRow:
    return where(db, "id = ?", id)[0]


def find(db: Database, id: str) -> NoteRow | None:
    """None if the note is unknown, purged or kept aside."""
    return next(iter(where(db, "id = ?", id)), None)


def twins(db: Database, id: str) -> list[str]:
    """The hidden notes that this one stands for."""
    return db.column("SELECT id FROM note WHERE twin_of = ?", id)


def with_fingerprint(db: Database, fingerprint: str) -> list[NoteRow]:
    """First the one that has the best claim to be shown."""
    return where(db, "fingerprint = ? ORDER BY is_foreign, state != 'active', NOT pinned, created, id", fingerprint)


def wanting_slug(db: Database, slug: str) -> list[NoteRow]:
    """First the one that has the best claim to it."""
    return where(db, "wanted_slug = ? ORDER BY deleted, superseded, twin_of NOT NULL, is_foreign, created, id", slug)


def imported(db: Database) -> list[NoteRow]:
    return where(db, "source NOT NULL")


def scopes(db: Database) -> list[str]:
    """Those of all projects that have a note."""
    return db.column("SELECT DISTINCT project FROM note WHERE project > '' ORDER BY project")


def wordings(db: Database) -> list[tuple[str, str, bool]]:
    """The fingerprint and the revision of every note, and whether it is deleted. Newest first."""
    return db.rows("SELECT fingerprint, revision, deleted FROM note ORDER BY updated DESC")


def called(db: Database, id_start: str, slug: str) -> list[tuple[NoteRow, int]]:
    """With how close each is: 0 by its id, 1 by its slug, 2 by an alias, 3 by a former slug, 4 by its id's start."""
    found = db.rows(
        """WITH named (key, closeness) AS (
               SELECT key, 0 FROM note WHERE id = ?1
               UNION ALL SELECT key, 1 FROM note WHERE slug = ?2
               UNION ALL SELECT note, iif(sort = 'alias', 2, 3) FROM note_label
                         WHERE sort IN ('alias', 'former') AND value = ?2
               UNION ALL SELECT key, 4 FROM note WHERE id >= ?1 AND id < ?1 || 'g')
           SELECT id, min(closeness) FROM named JOIN note USING (key) GROUP BY id""",
        id_start,
        slug,
    )
    return [(get(db, id), closeness) for id, closeness in found]


def other_names(db: Database, id: str) -> list[str]:
    select = "SELECT value FROM note_label JOIN note ON key = note WHERE id = ? AND sort IN ('alias', 'former')"
    return db.column(select, id)


def linking_to(db: Database, slugs: Iterable[str]) -> list[NoteRow]:
    """Newest first."""
    linking = f"SELECT note FROM note_label WHERE sort = 'link' AND value {IN_LIST}"
    return where(db, f"key IN ({linking}) AND {LIVING} ORDER BY updated DESC", as_json(slugs))


def repeated(db: Database, fingerprint: str, scopes: Iterable[str], other_than: str) -> str | None:
    """A note that says it already. An active global one reaches every project."""
    select = f"""SELECT id FROM note WHERE fingerprint = ?1 AND id != ?2 AND {LIVING} AND NOT (superseded AND ?2 != '')
                 AND (+project {IN_LIST} OR project = '' AND state = 'active') ORDER BY state != 'active', created"""
    return next(iter(db.column(select, fingerprint, other_than, as_json(scopes))), None)


def holder(db: Database, slug: str, scopes: Iterable[str], other_than: str) -> str | None:
    """A note that has this slug or alias already."""
    named = "SELECT key FROM note WHERE slug = ?1 UNION SELECT note FROM note_label WHERE sort = 'alias' AND value = ?1"
    select = f"""SELECT id FROM note WHERE key IN ({named}) AND id != ?2 AND {LIVING} AND NOT superseded
                 AND (+project {IN_LIST} OR project = '')"""
    return next(iter(db.column(select, slug, other_than, as_json(scopes))), None)


def counts(db: Database) -> NoteCounts:
    [row] = db.rows(
        f"""SELECT count(*) FILTER (WHERE {LIVING} AND state = 'active' AND NOT withheld),
                   count(*) FILTER (WHERE {LIVING} AND (state = 'candidate' OR withheld)),
                   count(*) FILTER (WHERE {LIVING} AND state = 'archived'),
                   count(*) FILTER (WHERE deleted),
                   count(*) FILTER (WHERE NOT deleted AND clashes != ''),
                   count(*) FILTER (WHERE {LIVING} AND state = 'active' AND kind = 'todo' AND due <= ?),
                   (SELECT coalesce(sum(recalls), 0) FROM note_use),
                   count(*) FILTER (WHERE id IN (SELECT note FROM note_use UNION SELECT note FROM note_feedback)),
                   count(*) FILTER (WHERE useful)
            FROM note""",
        date.today().isoformat(),
    )
    return NoteCounts(*row)
