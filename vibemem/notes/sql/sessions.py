"""What notes need to know of the sessions and the machines."""

from vibemem.store.database import Database


def projects(db: Database) -> list[tuple[str, str | None, str | None]]:
    return db.rows("SELECT DISTINCT project_path, remote, host_id FROM active_session WHERE project_path NOT NULL")


def origin(db: Database, session: str) -> tuple[int, str | None, str | None, str | None] | None:
    """Its key, and its project's path, remote and host."""
    return next(
        iter(db.rows("SELECT key, project_path, remote, host_id FROM active_session WHERE id = ?", session)), None
    )


def message_at(db: Database, session: int, index: int) -> tuple[str, int, str | None]:
    """The session's id, how many messages it has, and the id of the one at `index`."""
    message = "SELECT id FROM message WHERE session = ?1 AND idx = ?2"
    [(id, count, found)] = db.rows(f"SELECT id, messages, ({message}) FROM session WHERE key = ?1", session, index)
    return id, count, found


def index_of(db: Database, session: str, message: str, start: int) -> int | None:
    select = """SELECT idx FROM message WHERE session = (SELECT key FROM active_session WHERE id = ?)
                AND idx >= ? AND id = ? ORDER BY idx LIMIT 1"""
    return next(iter(db.column(select, session, start, message)), None)


def other_hosts(db: Database) -> list[str]:
    return db.column("SELECT DISTINCT name FROM host WHERE id IS NOT ? ORDER BY name", db.meta("host"))
