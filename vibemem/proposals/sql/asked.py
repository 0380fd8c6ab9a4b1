"""What a model may be shown, and the table `dreamt_model` of what it has answered on."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from vibemem.history.sql import FIRST_HAND, TAKEN_BACK
from vibemem.notes.sql.expressions import LIVING
from vibemem.store.bodies import unpack
from vibemem.store.database import Database
from vibemem.store.lists import IN_LIST, as_json
from vibemem.store.ownership import IS_OWN

PROFILE = "profile"
SEEN = "any"
"""As the revision of a proposal's ground: the model saw this session or note, which must only stay visible."""
# For an expression that gives the id of a session or of a note.
IS_VISIBLE = """(EXISTS (SELECT 1 FROM session WHERE session.id = {0} AND NOT hidden)
                 OR EXISTS (SELECT 1 FROM note WHERE note.id = {0} AND NOT deleted))"""


class Subject(NamedTuple):
    key: int
    provider: str
    messages: int
    path: str | None
    remote: str | None
    host: str | None


class Said(NamedTuple):
    key: int
    at: int
    id: str
    kind: str


def unread(db: Database) -> list[tuple[str, int]]:
    """Each session's id and the index to go on from: the latest first, and headless runs after all others."""
    return db.rows(
        f"""SELECT id, coalesce(CAST(state AS INTEGER), 0) AS start
            FROM active_session s LEFT JOIN dreamt_model ON subject = id
            WHERE parent IS NULL AND messages > start AND {IS_OWN}
            ORDER BY coalesce(headless, FALSE), updated DESC, id"""
    )


def session(db: Database, id: str) -> Subject | None:
    select = "SELECT key, provider, messages, project_path, remote, host_id FROM active_session WHERE id = ?"
    return next(map(Subject._make, db.rows(select, id)), None)


def typed_since(db: Database, time: int, limit: int) -> list[tuple[str, int, str]]:
    """Id, key and provider, the latest first."""
    select = f"""SELECT id, key, provider FROM active_session s
                 WHERE parent IS NULL AND NOT coalesce(headless, FALSE) AND updated > ? AND {IS_OWN}
                 ORDER BY updated DESC, id LIMIT ?"""
    return db.rows(select, time, limit)


def talk(db: Database, session: int, start: int) -> list[Said]:
    """Its own prompts and replies that were not taken back."""
    select = f"""SELECT key, idx, id, kind FROM message AS m WHERE session = ? AND idx >= ?
                 AND kind IN ('user', 'assistant') AND NOT flags & {TAKEN_BACK} AND {FIRST_HAND} ORDER BY idx"""
    return list(map(Said._make, db.rows(select, session, start)))


def text(db: Database, said: Said) -> str:
    return unpack(db.value("SELECT body FROM message WHERE key = ?", said.key))


def changed_notes(db: Database) -> list[str]:
    """The latest first."""
    return db.column(
        f"""SELECT id FROM note LEFT JOIN dreamt_model ON subject = id
            WHERE {LIVING} AND note.state = 'active' AND dreamt_model.state IS NOT revision ORDER BY updated DESC, id"""
    )


def sharing_a_tag(db: Database, note: str) -> list[str]:
    return db.column(
        """SELECT DISTINCT other.id FROM note AS own
           JOIN note_label AS tag ON tag.note = own.key AND tag.sort = 'tag'
           JOIN note_label AS same ON same.sort = 'tag' AND same.value = tag.value
           JOIN note AS other ON other.key = same.note WHERE own.id = ? ORDER BY other.updated DESC, other.id""",
        note,
    )


def are_visible(db: Database, ids: Sequence[str]) -> bool:
    return not db.value(f"SELECT 1 FROM json_each(?) AS it WHERE NOT {IS_VISIBLE.format('it.value')}", as_json(ids))


def state(db: Database, subject: str) -> str | None:
    return next(iter(db.column("SELECT state FROM dreamt_model WHERE subject = ?", subject)), None)


def store(db: Database, progress: Mapping[str, str]) -> None:
    db.executemany("INSERT OR REPLACE INTO dreamt_model VALUES (?, ?)", progress.items())


def ask_again(db: Database, marks: Sequence[str]) -> None:
    """For proposals that are about to go undecided. What the model said of all else is not paid for twice."""
    db.execute(
        f"""DELETE FROM dreamt_model WHERE subject IN (
                SELECT iif(kind = 'profile', '{PROFILE}', subject) FROM proposal JOIN proposal_ground ON proposal = mark
                WHERE mark {IN_LIST} AND revision = '{SEEN}')""",
        (as_json(marks),),
    )
