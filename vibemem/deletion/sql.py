"""What deleting, pruning and redacting ask of the database."""

from typing import Any, NamedTuple

from vibemem.base.filters import Filters
from vibemem.store import hosts
from vibemem.store.database import Database
from vibemem.store.filters import select
from vibemem.store.forks import family_of
from vibemem.store.lists import IN_LIST, as_json
from vibemem.store.tombstones import EXCLUDED, PURGED_ITSELF, ancestry, with_descendants

_THEIRS = "SELECT key FROM session WHERE id IN (SELECT value FROM json_each(?1))"


class Age(NamedTuple):
    parent: str | None
    latest: int | None
    """Of its last turn on any machine. None if no turn has a time, since a file's date may be of any moment."""
    hidden: int


def ages(db: Database) -> dict[str, Age]:
    select = """SELECT id, parent, (
                    SELECT max(updated) FROM copy WHERE session = s.key
                    AND EXISTS (SELECT 1 FROM message WHERE session = s.key AND time NOT NULL)
                ), hidden FROM any_session s"""
    return {id: Age(*rest) for id, *rest in db.rows(select)}


def acted_on(db: Database) -> list[str]:
    """What has ever been deleted or restored by hand, on any machine."""
    return db.column("SELECT subject FROM tombstone")


def keys_of(db: Database, ids: list[str], hidden_too: bool) -> list[int]:
    stored = f"SELECT key FROM {'any_session' if hidden_too else 'active_session'} WHERE id = ?"
    return [key for id in ids for key in db.column(stored, id)]


def passing(db: Database, filters: Filters, states: list[int]) -> list[str]:
    chosen = select(db, filters)
    selection = chosen.of_whole_sessions()
    selection.require(f"s.hidden {IN_LIST}", as_json(states))
    newest = f"SELECT s.id FROM any_session s WHERE {selection.where} ORDER BY s.updated DESC, s.id"
    spared = _going_on_after(db, chosen.until) if chosen.until is not None else set()
    return [id for id in db.column(newest, *selection.values) if id not in spared]


def _going_on_after(db: Database, moment: int) -> set[str]:
    """With their whole families. A listing shows what had begun by then, but a delete would take the later turns."""
    later = db.column("SELECT id FROM any_session WHERE updated > ?", moment)
    return set(with_descendants(db, list({ancestry(db, id)[-1] for id in later})))


def read_only_here(db: Database) -> list[tuple[int, str, int]]:
    """The key, the id and the source of the sessions that no other machine has a copy of, newest first."""
    return db.rows(
        """SELECT s.key, s.id, source FROM active_session s JOIN copy ON copy.session = s.key
           GROUP BY s.key HAVING count(*) = 1 AND writer = ? ORDER BY s.updated DESC, s.id""",
        hosts.this_host(db),
    )


def deleted_sessions(db: Database) -> list[Any]:
    """Id, title, project, host, when and by whom it was deleted, whether it was purged, and whether by retention."""
    return db.rows(
        f"""WITH buried (id) AS (
               SELECT subject FROM tombstone WHERE deleted UNION SELECT session FROM expiry
               UNION {PURGED_ITSELF})
           SELECT buried.id, iif(covered, '', title), iif(covered, NULL, project_path), s.host,
                  iif(deleted, clock, coalesce(taken, purged.time)) AS moment,
                  (SELECT name FROM host WHERE id = iif(deleted, writer, ?)), purged.subject IS NOT NULL,
                  taken IS NOT NULL AND tombstone.subject IS NULL
           FROM buried LEFT JOIN tombstone ON tombstone.subject = buried.id
           LEFT JOIN purged ON purged.subject = buried.id LEFT JOIN expiry ON expiry.session = buried.id
           LEFT JOIN (SELECT *, hidden = ? AS covered FROM any_session) s ON s.id = buried.id
           WHERE buried.id NOT LIKE 'note:%' AND (s.hidden OR s.id IS NULL) ORDER BY moment DESC, buried.id""",
        db.meta("host"),
        EXCLUDED,
    )


def relatives(db: Database, sessions: list[str]) -> list[str]:
    """Forks, resumes and originals, deleted ones too, that have a message in common with these sessions."""
    theirs = db.column(_THEIRS, as_json(sessions))
    select = f"""SELECT id FROM session WHERE key {IN_LIST} AND EXISTS (
                     SELECT 1 FROM message WHERE session = session.key
                     AND digest IN (SELECT digest FROM message WHERE session {IN_LIST}))
                 ORDER BY id"""
    return db.column(select, as_json(family_of(db, theirs).difference(theirs)), as_json(theirs))


def other_hosts(db: Database, sessions: list[str]) -> list[tuple[str, bool]]:
    """The name of each, and whether it wrote a copy of one of these sessions."""
    return db.rows(
        f"""SELECT name, max(id IN (SELECT writer FROM copy WHERE session IN ({_THEIRS})))
            FROM host WHERE id IS NOT ?2 GROUP BY name ORDER BY name""",
        as_json(sessions),
        db.meta("host"),
    )
