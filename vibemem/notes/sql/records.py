"""What is recorded of notes and travels between machines: revisions, use and feedback."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from vibemem.store.database import Database
from vibemem.store.lists import IN_LIST, as_json


class Row(NamedTuple):
    """A row of `note_revision`, which is also the form that travels."""

    id: str
    note: str
    parents: str
    time: int
    digest: str
    seal: str
    body: str


def put_revision(db: Database, row: Row) -> None:
    db.execute("INSERT OR REPLACE INTO note_revision VALUES (?, ?, ?, ?, ?, ?, ?)", row)


def revision(db: Database, id: str) -> Row:
    return Row(*db.rows("SELECT * FROM note_revision WHERE id = ?", id)[0])


def revisions_of(db: Database, note: str) -> list[Row]:
    """Oldest first, in an order that is the same on every machine."""
    return [Row(*row) for row in db.rows("SELECT * FROM note_revision WHERE note = ? ORDER BY time, id", note)]


def all_revisions(db: Database) -> Iterator[Row]:
    if db.table_exists("main", "note_revision"):  # a snapshot may be older than the table
        yield from map(Row._make, db.execute("SELECT * FROM note_revision"))


def revision_ids(db: Database) -> set[str]:
    return set(db.column("SELECT id FROM note_revision"))


def all_notes(db: Database) -> list[str]:
    return db.column("SELECT DISTINCT note FROM note_revision")


def texts(db: Database, revisions: Iterable[str]) -> list[tuple[str, str | None]]:
    select = f"SELECT id, body ->> 'text' FROM note_revision WHERE id {IN_LIST} AND json_valid(body)"
    return db.rows(select, as_json(revisions))


def by_source(db: Database) -> dict[str, list[str]]:
    """The ids of the revisions that came from each file, oldest first."""
    select = """SELECT body ->> 'source', group_concat(id, ' ' ORDER BY time) FROM note_revision
                WHERE instr(body, '"source":') AND json_valid(body) GROUP BY 1"""
    return {source: ids.split() for source, ids in db.rows(select)}


def citing_sessions(db: Database, sessions: Iterable[str]) -> list[str]:
    """The notes, deleted ones too, of which any revision cites a message of these sessions."""
    select = f"""SELECT DISTINCT note FROM note_revision
                 JOIN json_each(iif(json_valid(body), body, '{{}}'), '$.messages') AS cited
                 WHERE cited.value ->> 0 {IN_LIST} ORDER BY note"""
    return db.column(select, as_json(sessions))


def cited_sessions(db: Database) -> list[str]:
    """Those that any revision cites or was written in. Notes that are kept aside count, and deleted ones do not."""
    kept = """SELECT body FROM note_revision WHERE json_valid(body)
              AND 'note:' || note NOT IN (SELECT subject FROM tombstone WHERE deleted)"""
    select = f"""WITH kept AS ({kept}) SELECT cited.value ->> 0 FROM kept, json_each(body, '$.messages') AS cited
                 UNION SELECT body ->> '$.author.session' AS id FROM kept WHERE id NOT NULL"""
    return db.column(select)


def purged_but_stored(db: Database) -> list[str]:
    stored = "EXISTS (SELECT 1 FROM note_revision WHERE note = substr(subject, 6))"
    return db.column(f"SELECT substr(subject, 6) FROM purged WHERE subject GLOB 'note:*' AND {stored}")


def erasures(db: Database) -> list[str]:
    """The notes that are purged or kept aside, and the seal of each revision that has been redacted."""
    return db.column(
        """SELECT subject FROM purged WHERE subject GLOB 'note:*' UNION SELECT id FROM note_aside
           UNION SELECT seal FROM note_revision WHERE NOT instr(body, '"salt":') ORDER BY 1"""
    )


def erase(db: Database, note: str) -> None:
    for table in ("note_revision", "note_use", "note_feedback", "note_unsorted"):
        db.execute(f"DELETE FROM {table} WHERE note = ?", (note,))


def set_unsorted(db: Database, note: str, is_unsorted: bool) -> None:
    """Whether it is a fact only because nobody has given it a kind."""
    db.execute("DELETE FROM note_unsorted WHERE note = ?", (note,))
    if is_unsorted:
        db.execute("INSERT INTO note_unsorted VALUES (?)", (note,))


def feedback_on(db: Database, note: str) -> list[tuple[int, str, str]]:
    return db.rows("SELECT time, verdict, revision FROM note_feedback WHERE note = ? ORDER BY 1, 2", note)


def add_feedback(db: Database, id: str, note: str, time: int, revision: str, verdict: str) -> bool:
    """Returns whether it is new."""
    insert = "INSERT OR IGNORE INTO note_feedback VALUES (?, ?, ?, ?, ?) RETURNING 1"
    return bool(db.rows(insert, id, note, time, revision, verdict))


def last_recalls(db: Database, note: str) -> list[int]:
    """The time on each machine."""
    return db.column("SELECT time FROM note_use WHERE note = ?", note)


def count_recall(db: Database, note: str, host: str, time: int) -> None:
    upsert = """INSERT INTO note_use VALUES (?1 || ':' || ?2, ?1, ?2, 1, ?3)
                ON CONFLICT DO UPDATE SET recalls = recalls + 1, time = max(time, excluded.time)"""
    if db.rows("UPDATE note SET used = max(used, ?) WHERE id = ? RETURNING 1", time, note):
        db.execute(upsert, (note, host, time))


def merge_recalls(db: Database, note: str, host: str, recalls: int, time: int) -> bool:
    """Returns whether that is news."""
    upsert = """INSERT INTO note_use VALUES (?1 || ':' || ?2, ?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE
                SET recalls = max(recalls, ?3), time = max(time, ?4) WHERE ?3 > recalls OR ?4 > time RETURNING 1"""
    return bool(db.rows(upsert, note, host, recalls, time))


def keep_foreign_delete(db: Database, note: str, clock: int, writer: str) -> None:
    upsert = """INSERT INTO note_foreign_delete VALUES (?1, ?2, ?3)
                ON CONFLICT DO UPDATE SET clock = ?2, writer = ?3 WHERE (?2, ?3) > (clock, writer)"""
    db.execute(upsert, (note, clock, writer))


def take_foreign_delete(db: Database, note: str, until: int | None = None) -> list[tuple[int, str]]:
    """Remove it, unless its clock is past `until`. Returns its clock and its writer, if there was one."""
    delete = "DELETE FROM note_foreign_delete WHERE note = ? AND clock <= coalesce(?, clock) RETURNING clock, writer"
    return db.rows(delete, note, until)


def deleted_or_purged(db: Database) -> list[str]:
    """Also those of which this machine knows only the id."""
    subjects = "SELECT subject FROM tombstone WHERE deleted UNION SELECT subject FROM purged"
    return db.column(f"SELECT substr(subject, 6) FROM ({subjects}) WHERE subject GLOB 'note:*'")
