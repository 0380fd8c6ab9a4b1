"""How hits, messages, sessions and notes read to an agent. Each starts with what a follow-up call needs."""

import re

from vibemem.base import times
from vibemem.base.session import DOCUMENT, Session
from vibemem.base.transcript import Message
from vibemem.handoff.noted import heading_of, whose
from vibemem.handoff.results import Origin
from vibemem.notes.models import Note
from vibemem.notes.results import NoteChange, NoteRevision
from vibemem.render.frame import source_of
from vibemem.render.labels import marks_of, outcome
from vibemem.render.sections import Section, line, passage, shortened, size
from vibemem.search.hits import Hit

NARROWED = 'This covers the current project only; project="*" covers all.'

_MATCHES = {"some": "only some of the words", "corrected": "spelling corrected", "meaning": "by meaning"}
_TITLE_BYTES = 80
_EXCERPT_BYTES = 300
_ENDING_BYTES = 600
_USUAL_ENDING_BYTES = 110
_LEAST_SNIPPET_BYTES = 130  # the words that matched are near its start
_LEAST_ENDING_BYTES = 24  # its index, at least
_LEADING_HITS = 3
_TOOLS_FOR_COMMANDS = {
    "`vibemem sessions`": "recent_sessions",
    "`vibemem (note )?search`": "search_memory",
    "`vibemem note list`": "read_notes",
    "`vibemem (note )?restore [^`]*` brings it back": "Only the user can bring it back",
}


def in_tool_terms(error: str) -> str:
    """The core's advice names shell commands, which an agent may have no way to run."""
    for command, tool in _TOOLS_FOR_COMMANDS.items():
        error = re.sub(command, tool, error)
    return error


def hit(hit: Hit, ending: list[Message], rank: int) -> Section:
    """With how its turn ended, since a match is often the question. The best hits get more of the room."""
    facts = (source_of(hit), shortened(hit.title, _TITLE_BYTES), _marks(hit), _MATCHES.get(hit.match))
    heading = _heading(hit, hit.index, *facts)
    found = passage(heading, f"{_kind(hit, hit.kind)}: {hit.snippet}")
    if not (after := _ending(hit, ending)):
        return found._replace(weight=4)

    def render(room: int) -> str:
        text = found.render(min(room, max(room - _USUAL_ENDING_BYTES, size(heading) + _LEAST_SNIPPET_BYTES)))
        room = min(room - size(text) - 1, _ENDING_BYTES)
        return f"{text}\n{shortened(after, room)}" if room >= _LEAST_ENDING_BYTES else text

    return Section(render, 5 if rank < _LEADING_HITS else 4)


def _ending(hit: Hit, ending: list[Message]) -> str:
    """On one line, so that no stored text can pass for a heading."""
    reply = next((each for each in ending if each.kind == "assistant" and each.index != hit.index), None)
    said = f" [{reply.index}]: {reply.text[: _ENDING_BYTES * 2]}" if reply else ""
    if ending and (last := ending[-1]).kind == "tool_call":
        stopped = " ".join(filter(None, (f"Turn stopped at call [{last.index}]", outcome(last))))
        return stopped + (said and f", after saying{said}")
    return said and f"Turn ended{said}"


def session(session: Session) -> Section:
    """Its centre is the last message."""
    facts = (source_of(session), shortened(session.title, 100), _marks(session))
    return line(_heading(session, session.message_count - 1, *facts))


def origin(origin: Origin) -> list[Section]:
    heading = _heading(origin, origin.index, source_of(origin, origin.time), shortened(origin.summary, 140))
    earlier = [
        line(f"Earlier prompt [{quote.index}]: {shortened(quote.text, 240)}") for quote in origin.earlier_prompts
    ]
    return [passage(f"{heading} · prompt:", origin.prompt or "(none was recorded)", 4), *earlier]


def message(session: Session, message: Message, offset: int, weight: float) -> Section:
    marks = {outcome(message): outcome(message), "rewound": message.rewound, f"from offset {offset}": offset}
    facts = [
        _kind(session, message.kind),
        shortened(message.tool or "", 40),
        *(f"({mark})" for mark in marks if marks[mark]),
    ]
    heading = f"[{message.index}] {' '.join(filter(None, facts))}" + (" <== CENTER" if message.is_center else "")
    return _from_offset(heading, message.text, offset, weight)


def note(note: Note, excerpt: str = "") -> Section:
    return passage(_note_heading(note), excerpt or shortened(note.text, _EXCERPT_BYTES), 4)


def teammates_note(note: Note) -> Section:
    """With its text, since no other tool reads it."""
    facts = (f"teammate's note {shortened(note.slug, 100)}", note.kind, shortened(note.project or "", 40))
    return passage(" · ".join([*facts, "not approved by the user", *["STALE"] * note.stale]), note.text, 4)


def whole_note(note: Note, offset: int) -> Section:
    return _from_offset(_note_heading(note), note.text, offset, 12)


def revision(revision: NoteRevision) -> Section:
    marks = {"current": revision.current, "clashing": revision.clashing, "only proposed": revision.proposed}
    deed = f"{revision.action} by {whose(revision.author)} {times.local_time(revision.time)}"
    facts = (f"revision={revision.revision[:12]}", deed, *(mark for mark in marks if marks[mark]), *revision.changes)
    return passage(shortened(" · ".join(facts), 300), revision.text if revision.diff else "")


def change(change: NoteChange) -> Section:
    by = f"by {whose(change.author)}" if change.author else "on another machine"
    deed = f"{change.action} {by} {times.local_time(change.time)}"
    if change.note is None:
        return line(f"{deed} · note={change.id[:8]} · now forgotten")
    return passage(f"{deed} · {_note_heading(change.note)}", shortened(change.note.text, _EXCERPT_BYTES), 3)


def _kind(session: Session, kind: str) -> str:
    return "section" if session.provider == DOCUMENT else kind


def _marks(session: Session) -> str:
    return shortened(marks_of(session), 60)


def _note_heading(note: Note) -> str:
    marks = {
        shortened(note.project or "", 40): note.project,
        "candidate, not approved by the user": note.state == "candidate" or note.withheld,
        "a change awaits the user": note.proposals,
        "archived": note.state == "archived",
        f"superseded by {(note.superseded_by or '')[:8]}": note.superseded_by,
        "pinned": note.pinned,
        "expired": note.expired,
        "STALE": note.stale,
        "reworded in two places": note.clashes,
    }
    return " · ".join([heading_of(note), *(mark for mark in marks if marks[mark]), f"revision={note.revision[:12]}"])


def _from_offset(heading: str, text: str, offset: int, weight: float) -> Section:
    return passage(heading, text[offset:], weight, lambda shown: f"…\n(cut at offset={offset + shown} of {len(text)})")


def _heading(session: Session, center: int, *facts: str | None) -> str:
    return " · ".join(filter(None, (f"session_id={session.reference} center={center}", *facts)))
