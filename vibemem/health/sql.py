"""What the checks ask of the database."""

import os

from vibemem.notes.sql.expressions import LIVING
from vibemem.store.database import Database


def totals(db: Database) -> tuple[int, int, int]:
    """Of sessions, messages and notes."""
    [(sessions, messages)] = db.rows("SELECT count(*), coalesce(sum(messages), 0) FROM active_session")
    return sessions, messages, db.value(f"SELECT count(*) FROM note WHERE {LIVING}")


def sessions_by_root(db: Database) -> dict[tuple[str, str], int]:
    """By provider and folder."""
    return {
        (provider, os.fsdecode(root)): sessions
        for provider, root, sessions in db.rows(
            """SELECT provider, root, count(*) FROM source JOIN copy ON copy.source = source.key
               WHERE messages GROUP BY provider, root"""
        )
    }


def unreadable_records(db: Database) -> list[tuple[int, str]]:
    """How many, and a line on where and why."""
    return db.rows(
        """SELECT count, problem.path || coalesce(':' || line, '') || ': ' || detail
           FROM problem JOIN source ON source.key = source WHERE kind != 'unknown' AND NOT gone ORDER BY 2"""
    )


def unknown_records(db: Database) -> list[tuple[int, str]]:
    """How many of each type, and a line that names it."""
    return db.rows(
        """SELECT sum(count), printf('%s record type %Q, as in %s', provider, detail, min(problem.path))
           FROM problem JOIN source ON source.key = source WHERE kind = 'unknown' AND NOT gone
           GROUP BY provider, detail"""
    )
