"""How many notes there are, and how often a recalled one proved useful."""

from dataclasses import dataclass
from datetime import date

from vibemem.notes.sql.expressions import LIVING
from vibemem.store.database import Database


@dataclass(frozen=True)
class NoteCounts:
    active: int
    candidate: int
    archived: int
    deleted: int
    clashes: int
    due: int
    """Active todos that are due today or earlier."""
    recalls: int
    recalled: int
    """Notes that were ever recalled or given feedback."""
    proved_useful: int
    """Those of them that were called useful."""


def gather(db: Database) -> NoteCounts:
    [row] = db.rows(
        f"""SELECT count(*) FILTER (WHERE {LIVING} AND state = 'active' AND NOT withheld),
                   count(*) FILTER (WHERE {LIVING} AND (state = 'candidate' OR withheld)),
                   count(*) FILTER (WHERE {LIVING} AND state = 'archived'),
                   count(*) FILTER (WHERE deleted),
                   count(*) FILTER (WHERE NOT deleted AND clashes != ''),
                   count(*) FILTER (WHERE {LIVING} AND state = 'active' AND kind = 'todo' AND due <= ?),
                   (SELECT coalesce(sum(recalls), 0) FROM note_use),
                   count(*) FILTER (WHERE id IN (SELECT note FROM note_use UNION SELECT note FROM note_feedback)),
                   count(*) FILTER (WHERE useful)
            FROM note""",
        date.today().isoformat(),
    )
    return NoteCounts(*row)
