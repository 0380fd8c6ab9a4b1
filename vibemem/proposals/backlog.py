"""Storing what dreams find, and letting it into the queue a little at a time. What writes needs a transaction."""

from collections.abc import Iterable, Sequence

from vibemem.base import times
from vibemem.proposals.findings import Finding, decoded
from vibemem.proposals.models import ProposalKind
from vibemem.proposals.sql.queue import STANDS
from vibemem.store.database import Database
from vibemem.store.lists import IN_LIST, as_json

MOST_PER_RUN = 20
_CHORES = ("faded", "topic", "link")  # never news, so they always wait for room


def is_decided(db: Database, marks: Iterable[str]) -> bool:
    return bool(db.value(f"SELECT 1 FROM decided WHERE mark {IN_LIST} LIMIT 1", as_json(marks)))


def remember(db: Database, marks: Iterable[str]) -> None:
    db.executemany("INSERT OR IGNORE INTO decided VALUES (?)", [(mark,) for mark in marks])


def close(db: Database, finding: Finding, accepted: bool) -> None:
    remember(db, (accepted and finding.marks_if_accepted) or finding.marks)
    db.execute("DELETE FROM proposal WHERE mark = ?", (finding.marks[0],))


def lapsed(db: Database) -> list[str]:
    return db.column(f"SELECT mark FROM proposal WHERE NOT {STANDS}")


def drop(db: Database, marks: Sequence[str]) -> None:
    """Their notes are to be examined again, since the same may still hold for those that are left."""
    notes = f"SELECT subject FROM proposal_ground WHERE proposal {IN_LIST}"
    db.execute(f"UPDATE dreamt_note SET depths = '' WHERE id IN ({notes})", (as_json(marks),))
    db.execute(f"DELETE FROM proposal WHERE mark {IN_LIST}", (as_json(marks),))


def store(db: Database, findings: Iterable[Finding], complete: Sequence[ProposalKind]) -> set[str]:
    """Returns the marks of those that are new. Of the kinds in `complete`, what was not found again is dropped."""
    found = {finding.marks[0]: finding for finding in findings}
    db.execute(f"DELETE FROM proposal WHERE kind {IN_LIST} AND NOT mark {IN_LIST}", (as_json(complete), as_json(found)))
    known = dict(db.rows(f"SELECT mark, body FROM proposal WHERE mark {IN_LIST}", as_json(found)))
    for mark, finding in found.items():
        if (body := finding.encoded()) != known.get(mark):
            _put(db, mark, finding, body)
    return found.keys() - known.keys()


def release(db: Database, new: set[str], kinds: Sequence[ProposalKind]) -> list[Finding]:
    """Queue the best. What is new may always join, and what was held back only while the queue is short."""
    queued = [decoded(body) for body in db.column(f"SELECT body FROM proposal WHERE queued AND {STANDS}")]
    under_review = {(finding.kind, note) for finding in queued for note in finding.revisions}
    added: list[Finding] = []
    best_first = f"SELECT mark, kind FROM proposal WHERE NOT queued AND kind {IN_LIST} ORDER BY worth DESC, mark"
    for mark, kind in db.rows(best_first, as_json(kinds)):
        if len(added) == MOST_PER_RUN:
            break
        if len(queued) + len(added) >= MOST_PER_RUN and (mark not in new or kind in _CHORES):
            continue
        if not (body := db.value(f"SELECT body FROM proposal WHERE mark = ? AND {STANDS}", mark)):
            continue
        finding = decoded(body)
        concerns = {(finding.kind, note) for note in finding.revisions}
        if is_decided(db, finding.marks):
            db.execute("DELETE FROM proposal WHERE mark = ?", (mark,))
        elif not concerns or concerns - under_review:  # three notes that say the same need two merges, not three
            db.execute("UPDATE proposal SET queued = TRUE WHERE mark = ?", (mark,))
            under_review |= concerns
            added.append(finding)
    return added


def held(db: Database) -> int:
    return int(db.value("SELECT count(*) FROM proposal WHERE NOT queued"))


def _put(db: Database, mark: str, finding: Finding, body: str) -> None:
    db.execute(
        """INSERT INTO proposal VALUES (?1, ?2, ?3, ?4, ?5, FALSE, ?6)
           ON CONFLICT DO UPDATE SET id = ?2, kind = ?3, worth = ?4, found = ?5, body = ?6""",
        (mark, finding.id, finding.kind, finding.worth, times.now(), body),
    )
    db.execute("DELETE FROM proposal_ground WHERE proposal = ?", (mark,))
    notes = [(mark, note, revision, None) for note, revision in finding.revisions.items()]
    messages = [(mark, cited.session, None, cited.index) for cited in finding.evidence if cited.session]
    db.executemany("INSERT INTO proposal_ground VALUES (?, ?, ?, ?)", [*notes, *messages])
