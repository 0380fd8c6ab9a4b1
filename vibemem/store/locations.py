"""Where sessions ran, and where their transcripts lie."""

import os

from vibemem.store.database import Database
from vibemem.store.sources import IS_TRANSCRIPT


def transcript_path(db: Database, key: int) -> str | None:
    """None for a session that was not read on this machine."""
    select = f"SELECT path FROM source JOIN copy ON copy.source = source.key WHERE session = ? AND {IS_TRANSCRIPT}"
    path = db.value(select, key)
    return None if path is None else os.fsdecode(path)


def working_trees(db: Database, key: int) -> list[str]:
    """The one that the session ran in, and then its repository's main one."""
    [recorded] = db.rows("SELECT checkout, project_path FROM active_session WHERE key = ?", key)
    return list(filter(None, recorded))


def parent_key(db: Database, key: int) -> int | None:
    """The session that started a sub-agent, if that is here and not deleted."""
    select = "SELECT key FROM active_session WHERE id = (SELECT parent FROM active_session WHERE key = ?)"
    parent: int | None = db.value(select, key)
    return parent


def recorded_folders(db: Database) -> list[str]:
    return list(filter(None, db.column("SELECT project_path FROM copy UNION SELECT cwd FROM copy")))
