"""Where sessions ran, and where their transcripts lie."""

import os

from vibemem.store.database import Database
from vibemem.store.sources import IS_TRANSCRIPT


def transcript_path(db: Database, session: str) -> str | None:
    """None for a session that was not read on this machine."""
    select = f"""SELECT path FROM source JOIN copy ON copy.source = source.key
                 WHERE session = (SELECT key FROM session WHERE id = ?) AND {IS_TRANSCRIPT}"""
    path = db.value(select, session)
    return None if path is None else os.fsdecode(path)


def place_of(db: Database, session: str) -> tuple[str | None, str | None, str | None]:
    """The working tree that it ran in, its repository's main one, and the remote."""
    [(checkout, project_path, remote)] = db.rows(
        "SELECT checkout, project_path, remote FROM active_session WHERE id = ?", session
    )
    return checkout, project_path, remote


def latest_project_paths(db: Database) -> list[str]:
    select = "SELECT project_path FROM active_session WHERE project_path NOT NULL GROUP BY 1 ORDER BY max(updated) DESC"
    return db.column(select)


def recorded_folders(db: Database) -> list[str]:
    return list(filter(None, db.column("SELECT project_path FROM copy UNION SELECT cwd FROM copy")))
