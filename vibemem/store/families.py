"""Which sessions are forks or resumes of one another."""

from collections.abc import Iterable

from vibemem.store.database import Database
from vibemem.store.forks import mark_family


def mark_copied_text(db: Database, sessions: Iterable[int]) -> None:
    """Refill `copied` for `sessions` and all their relatives."""
    pending = set(sessions)
    while pending:
        family = _family(db, pending.pop())
        pending -= family
        db.executemany("DELETE FROM copied WHERE session = ?", [(member,) for member in family])
        if len(family) > 1:
            mark_family(db, family)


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
