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
from vibemem.proposals.sql import sessions
from vibemem.proposals.sql.notes import out_of_sessions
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
    rewinds = [_Rewind(id, index, **orjson.loads(body)) for id, index, body in sessions.rewinds(note_set.db)]
    if not rewinds:
        return
    cited = {(rewind.session, message): rewind for rewind in rewinds for message in rewind.messages}
    by_day: dict[int, list[_Rewind]] = {}
    for rewind in rewinds:
        for moment in {rewind.start // times.DAY_MS, rewind.end // times.DAY_MS}:
            by_day.setdefault(moment, []).append(rewind)
    for id, created, updated, citations in (row for row in out_of_sessions(note_set.db) if note_set.is_open(row[0])):
        sources = [cited.get((session, message)) for session, message, _ in orjson.loads(citations)]
        near = [it for time in (created, updated) for it in by_day.get(time // times.DAY_MS, ()) if _spans(it, time)]
        if during := next((it for it in near if _wrote(note_set.db, it, note_set.get(id))), None):
            yield _finding(note_set.get(id), during, "An agent saved it during turns that were later rewound.")
        elif sources and all(sources) and sources[0]:
            yield _finding(note_set.get(id), sources[0], "It cites a turn that was later rewound.")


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
    at_work = sessions.at_work(db, author.name or "", written)
    there = [id for id, path, remote in at_work if not project or same(path, remote, project.path, project.remote)]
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
