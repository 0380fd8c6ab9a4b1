"""Notes that came out of turns which the person later took back."""

from collections.abc import Iterator
from typing import NamedTuple

import orjson

from vibemem.base import times
from vibemem.notes import revisions
from vibemem.projects import same
from vibemem.proposals.findings import Finding, excerpt, mark, quote
from vibemem.proposals.models import ProposalEvidence
from vibemem.proposals.note_set import NoteSet, NoteSummary, revisions_of
from vibemem.store.database import Database


class _Rewind(NamedTuple):
    session: str
    at: int
    messages: list[str]
    said: str
    start: int
    end: int


def saved_in_rewound_turns(note_set: NoteSet) -> Iterator[Finding]:
    """vibemem's own tool calls are not stored, so a note is placed by when it was written and by what it cites."""
    if not (rewinds := _rewinds(note_set.db)):
        return
    cited = {(rewind.session, message): rewind for rewind in rewinds for message in rewind.messages}
    by_day: dict[int, list[_Rewind]] = {}
    for rewind in rewinds:
        for moment in {rewind.start // times.DAY_MS, rewind.end // times.DAY_MS}:
            by_day.setdefault(moment, []).append(rewind)
    suspects = note_set.db.rows(
        """SELECT note.id, created, updated, body ->> 'messages'
           FROM note JOIN note_revision ON note_revision.id = revision
           WHERE json_valid(body) AND (body ->> '$.author.kind' = 'agent' OR body ->> 'messages' NOT NULL)"""
    )
    for id, created, updated, citations in (row for row in suspects if note_set.is_open(row[0])):
        sources = [cited.get((session, message)) for session, message, _ in orjson.loads(citations or "[]")]
        near = [it for time in (created, updated) for it in by_day.get(time // times.DAY_MS, ()) if _spans(it, time)]
        if during := next((it for it in near if _wrote(note_set.db, it, note_set.get(id))), None):
            yield _finding(note_set.get(id), during, "An agent saved it during turns that were later rewound.")
        elif sources and all(sources) and sources[0]:
            yield _finding(note_set.get(id), sources[0], "It cites a turn that was later rewound.")


def _rewinds(db: Database) -> list[_Rewind]:
    select = """SELECT id, idx, body FROM sighting JOIN active_session ON key = session
                WHERE theme = '' AND sort = 'rewind' ORDER BY started, id, idx"""
    return [_Rewind(session, index, **orjson.loads(body)) for session, index, body in db.rows(select)]


def _spans(rewind: _Rewind, time: int) -> bool:
    return rewind.start <= time < rewind.end


def _wrote(db: Database, rewind: _Rewind, note: NoteSummary) -> bool:
    author = note.content.author
    written = min((it.time for it in revisions.of_note(db, note.id) if it.content.text == note.text), default=0)
    if author.kind != "agent" or not _spans(rewind, written):
        return False
    if author.session:
        return author.session == rewind.session
    # Some agents do not tell their session. Then no other of theirs may have been at work there at the time.
    project = note.content.project
    at_work = db.rows(
        """SELECT id, project_path, remote FROM active_session
           WHERE provider = ? AND parent IS NULL AND ? BETWEEN started AND updated""",
        author.name,
        written,
    )
    there = [
        id for id, path, remote in at_work if not project or same(path or "", remote, project.path, project.remote)
    ]
    return there == [rewind.session]


def _finding(note: NoteSummary, rewind: _Rewind, reason: str) -> Finding:
    return Finding(
        "rewound",
        [mark("rewound", note.id)],
        f"Archive {excerpt(note.text)}, which comes from rewound turns",
        f"{reason} It may describe work that was undone.",
        note.content.project,
        [note.evidence, ProposalEvidence(quote(rewind.said), rewind.session, rewind.at)],
        revisions_of([note]),
    )
