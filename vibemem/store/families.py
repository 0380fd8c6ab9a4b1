"""Which sessions are forks or resumes of one another."""

from collections.abc import Iterable

from vibemem.store import requests
from vibemem.store.database import Database
from vibemem.store.forks import mark_family


def mark_copied(db: Database, sessions: Iterable[int]) -> None:
    """Work out anew which text and which requests `sessions` and all their relatives repeat."""
    pending = set(sessions)
    while pending:
        family = _family(db, pending.pop())
        pending -= family
        db.executemany("DELETE FROM copied WHERE session = ?", [(member,) for member in family])
        eldest_first = mark_family(db, family) if len(family) > 1 else []
        requests.count_once(db, eldest_first)
        for session in family.difference(eldest_first):
            requests.count_once(db, [session])


def _family(db: Database, session: int) -> set[int]:
    # Marks and sessions alternate, so that each mark is followed once however many share it.
    return set(
        db.column(
            """WITH RECURSIVE reached (session, mark) AS (
                   VALUES (?, NULL)
                   UNION SELECT NULL, lineage.mark FROM reached JOIN lineage USING (session)
                   UNION SELECT lineage.session, NULL FROM reached JOIN lineage USING (mark))
               SELECT session FROM reached WHERE session IS NOT NULL""",
            session,
        )
    )
