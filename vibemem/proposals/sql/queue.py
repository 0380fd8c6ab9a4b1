"""What dreams have found, whether it is queued or held back, and what a person has decided."""

from collections.abc import Iterable, Sequence

from vibemem.base import times
from vibemem.history.sql import TAKEN_BACK
from vibemem.proposals.findings import Finding, decoded
from vibemem.proposals.models import ProposalKind
from vibemem.proposals.sql.asked import IS_VISIBLE, SEEN, ask_again
from vibemem.proposals.sql.notes import AWAITS_A_PERSON
from vibemem.store.database import Database
from vibemem.store.lists import IN_LIST, as_json

# For a row of `proposal`. It is worked out on reading, so that a change takes a proposal out of the queue at once.
_STANDS = f"""NOT EXISTS (
    SELECT 1 FROM proposal_ground AS ground WHERE ground.proposal = proposal.mark AND NOT CASE
        WHEN ground.revision IS NULL THEN EXISTS (
            SELECT 1 FROM session JOIN message ON message.session = session.key AND message.idx = ground.idx
            WHERE session.id = ground.subject AND NOT hidden
              AND (proposal.kind = 'rewound' OR NOT flags & {TAKEN_BACK}))
        WHEN ground.revision = '{SEEN}' THEN {IS_VISIBLE.format("ground.subject")}
        ELSE EXISTS (
            SELECT 1 FROM note WHERE note.id = ground.subject AND note.revision = ground.revision
              AND NOT deleted AND twin_of IS NULL AND clashes = ''
              AND (proposal.kind != 'faded' OR used <= proposal.found)) END)"""


def waiting(db: Database) -> int:
    """How many proposals, changes, candidates and clashes wait for a person, in all projects."""
    count = f"""SELECT (SELECT count(*) FROM proposal WHERE queued AND {_STANDS})
                     + (SELECT count(*) FROM note WHERE {AWAITS_A_PERSON})"""
    changes = " ".join(db.column("SELECT proposals FROM note WHERE proposals != ''")).split()
    return int(db.value(count, times.now())) + len(changes)


def queued(db: Database) -> list[Finding]:
    return [decoded(body) for body in db.column(f"SELECT body FROM proposal WHERE queued AND {_STANDS} ORDER BY mark")]


def of_kinds(db: Database, kinds: Sequence[ProposalKind]) -> list[Finding]:
    """Queued or held."""
    select = f"SELECT body FROM proposal WHERE kind {IN_LIST} AND {_STANDS}"
    return list(map(decoded, db.column(select, as_json(kinds))))


def held(db: Database, kinds: Sequence[ProposalKind]) -> list[tuple[str, ProposalKind]]:
    """The mark and the kind of each, best first."""
    select = f"SELECT mark, kind FROM proposal WHERE NOT queued AND kind {IN_LIST} ORDER BY worth DESC, mark"
    return db.rows(select, as_json(kinds))


def standing(db: Database, mark: str) -> Finding | None:
    return next(map(decoded, db.column(f"SELECT body FROM proposal WHERE mark = ? AND {_STANDS}", mark)), None)


def enqueue(db: Database, mark: str) -> None:
    db.execute("UPDATE proposal SET queued = TRUE WHERE mark = ?", (mark,))


def remove(db: Database, marks: Iterable[str]) -> None:
    db.execute(f"DELETE FROM proposal WHERE mark {IN_LIST}", (as_json(marks),))


def is_decided(db: Database, marks: Iterable[str]) -> bool:
    return bool(db.value(f"SELECT 1 FROM decided WHERE mark {IN_LIST} LIMIT 1", as_json(marks)))


def remember(db: Database, marks: Iterable[str]) -> None:
    db.executemany("INSERT OR IGNORE INTO decided VALUES (?)", [(mark,) for mark in marks])


def lapsed(db: Database) -> list[str]:
    return db.column(f"SELECT mark FROM proposal WHERE NOT {_STANDS}")


def drop(db: Database, marks: Sequence[str]) -> None:
    """Their notes are to be examined again, since the same may still hold for those that are left."""
    notes = f"SELECT subject FROM proposal_ground WHERE proposal {IN_LIST}"
    db.execute(f"UPDATE dreamt_note SET depths = '' WHERE id IN ({notes})", (as_json(marks),))
    ask_again(db, marks)
    remove(db, marks)


def store(db: Database, findings: Iterable[Finding], complete: Sequence[ProposalKind]) -> set[str]:
    """Returns the marks of those that are new. Of the kinds in `complete`, what was not found again is dropped."""
    found = {finding.marks[0]: finding for finding in findings}
    db.execute(f"DELETE FROM proposal WHERE kind {IN_LIST} AND NOT mark {IN_LIST}", (as_json(complete), as_json(found)))
    known = dict(db.rows(f"SELECT mark, body FROM proposal WHERE mark {IN_LIST}", as_json(found)))
    for mark, finding in found.items():
        if (body := finding.encoded()) != known.get(mark):
            _put(db, mark, finding, body)
    return found.keys() - known.keys()


def _put(db: Database, mark: str, finding: Finding, body: str) -> None:
    db.execute(
        """INSERT INTO proposal VALUES (?1, ?2, ?3, ?4, ?5, FALSE, ?6)
           ON CONFLICT DO UPDATE SET id = ?2, kind = ?3, worth = ?4, found = ?5, body = ?6""",
        (mark, finding.id, finding.kind, finding.worth, times.now(), body),
    )
    db.execute("DELETE FROM proposal_ground WHERE proposal = ?", (mark,))
    notes = [(mark, note, revision, None) for note, revision in finding.revisions.items()]
    messages = [(mark, cited.session, None, cited.index) for cited in finding.evidence if cited.session]
    seen = [(mark, source, SEEN, None) for source in finding.sources]
    db.executemany("INSERT INTO proposal_ground VALUES (?, ?, ?, ?)", [*notes, *messages, *seen])
