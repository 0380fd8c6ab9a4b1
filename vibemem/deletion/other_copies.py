"""What will still hold a session's text once vibemem has erased its own copy. Ask before the purge."""

import orjson

from vibemem.ingest.source_files import files_of
from vibemem.notes.finding import citing_sessions
from vibemem.store import sources
from vibemem.store.database import Database
from vibemem.text.clean import one_line

_THEIRS = "SELECT key FROM session WHERE id IN (SELECT value FROM json_each(?1))"


def of(db: Database, sessions: list[str]) -> list[str]:
    return [*here(db, sessions), *_other_hosts(db, orjson.dumps(sessions).decode())]


def here(db: Database, sessions: list[str]) -> list[str]:
    ids = orjson.dumps(sessions).decode()
    notes = [
        f"A note cites it, and may repeat some of the text. To erase it: vibemem note delete --purge {note}"
        for note in citing_sessions(db, sessions)
    ]
    withholding = sources.withholding(db, sessions)
    return [*_transcripts(db, ids, withholding), *_relatives(db, ids), *notes]


def _transcripts(db: Database, ids: str, withholding: list[int]) -> list[str]:
    read_from = db.column(f"SELECT source FROM copy WHERE session IN ({_THEIRS}) AND source NOT NULL", ids)
    paths = files_of(db, [*read_from, *withholding])
    return [f"The agent's own file still holds the text: {one_line(path)}" for path in paths]


def _relatives(db: Database, ids: str) -> list[str]:
    """Forks, resumes and originals, deleted ones too, that have a message in common with these sessions."""
    forks = db.column(
        f"""WITH RECURSIVE reached (session, mark) AS (
                SELECT key, NULL FROM ({_THEIRS})
                UNION SELECT NULL, lineage.mark FROM reached JOIN lineage USING (session)
                UNION SELECT lineage.session, NULL FROM reached JOIN lineage USING (mark))
            SELECT id FROM session WHERE key IN (SELECT session FROM reached) AND key NOT IN ({_THEIRS}) AND EXISTS (
                SELECT 1 FROM message WHERE session = session.key
                AND digest IN (SELECT digest FROM message WHERE session IN ({_THEIRS})))
            ORDER BY id""",
        ids,
    )
    return [
        f"A fork or the original repeats some of the text. To erase it: vibemem delete --purge {id}" for id in forks
    ]


def _other_hosts(db: Database, ids: str) -> list[str]:
    others = db.rows(
        f"""SELECT name, max(id IN (SELECT writer FROM copy WHERE session IN ({_THEIRS})))
            FROM host WHERE id IS NOT ?2 GROUP BY name ORDER BY name""",
        ids,
        db.meta("host"),
    )
    return [
        f"The machine {name} {'has' if wrote else 'may have'} a copy. Its next sync erases that, if it has the "
        "passphrase. From a plain folder or a file it only hides it, unless it is given --apply-purges."
        for name, wrote in others
    ]
