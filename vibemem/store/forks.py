"""Noting which text a fork or a resume copied, so that a search finds it once, where it was first said."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from vibemem.store.addresses import ORDINAL_SHIFT, TOOL_BIT
from vibemem.store.database import Database
from vibemem.store.table import from_rows


class _Turn(NamedTuple):
    address: int
    digest: int
    kind: str
    time: int | None


def mark_copied_text(db: Database, sessions: Iterable[int]) -> None:
    """Refill `copied` for `sessions` and all their relatives."""
    pending = set(sessions)
    while pending:
        family = _family(db, pending.pop())
        pending -= family
        db.executemany("DELETE FROM copied WHERE session = ?", [(member,) for member in family])
        if len(family) > 1:
            _mark_family(db, family)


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


def _mark_family(db: Database, family: set[int]) -> None:
    said_in: dict[int, int] = {}
    for member in _eldest_first(db, family):
        turns = _turns(db, member)
        runs: dict[int, list[list[int]]] = {0: [], TOOL_BIT: []}
        for turn in turns:
            if (origin := said_in.get(turn.digest)) is not None:
                _extend(runs[turn.address & TOOL_BIT], turn.address, origin)
            elif turn.kind == "user":
                break  # the fork's own life begins
        db.executemany("INSERT INTO copied VALUES (?, ?, ?, ?)", [(member, *run) for run in runs[0] + runs[TOOL_BIT]])
        for turn in turns:
            said_in.setdefault(turn.digest, member)


def _extend(runs: list[list[int]], address: int, origin: int) -> None:
    if runs and runs[-1][2] == origin and (address >> ORDINAL_SHIFT) - (runs[-1][1] >> ORDINAL_SHIFT) == 1:
        runs[-1][1] = address
    else:
        runs.append([address, address, origin])


def _eldest_first(db: Database, family: set[int]) -> list[int]:
    """A fork may keep the original's times, so when they tie, the one that went its own way first is the elder."""
    members = [
        row
        for member in family
        for row in db.rows(
            """SELECT session.key, id, coalesce(started, 0), copied_from IS NOT NULL
               FROM session JOIN copy ON copy.key = shown WHERE session.key = ? AND NOT hidden""",
            member,
        )
    ]
    holders = Counter(digest for key, *_ in members for digest in {turn.digest for turn in _turns(db, key)})

    def parted(member: int) -> int:
        return next((turn.time or 0 for turn in _turns(db, member) if holders[turn.digest] == 1), 0)

    return [rank[-1] for rank in sorted((start, is_fork, parted(key), id, key) for key, id, start, is_fork in members)]


def _turns(db: Database, session: int) -> list[_Turn]:
    select = "SELECT address, digest, kind, time FROM message WHERE session = ? AND idx IS NOT NULL ORDER BY idx"
    return list(from_rows(_Turn, db.rows(select, session)))
