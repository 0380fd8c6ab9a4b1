"""The tools that read and write notes. Their docstrings are what an agent is told of them."""

from typing import Literal

from vibemem.api.arguments import check_range
from vibemem.api.notes import Notes
from vibemem.base.errors import InvalidInputError
from vibemem.mcp import wording
from vibemem.mcp.tool import MOST_BYTES, USUAL_BYTES, Answer, Call, Tool, sentences
from vibemem.notes.models import Note, NoteAttributes, NoteKind
from vibemem.notes.results import SavedNote
from vibemem.projects import ALL
from vibemem.render.frame import framed
from vibemem.render.sections import line, listing
from vibemem.text.phrases import counted

_PAGE = 10
_OUTCOMES = {
    "added": "Saved.",
    "repeat": "This note already says that, so nothing was saved.",
    "changed": "Changed.",
    "unchanged": "It already said that.",
    "proposed": "This is the user's note, so it stands as it is. Your change waits for them in `vibemem review`.",
}


def remember(
    call: Call,
    text: str = "",
    kind: NoteKind | None = None,
    cite: list[str] | None = None,
    source: str = "",
    tags: list[str] | None = None,
    scope: Literal["project", "global"] | None = None,
    ttl: str = "",
    due: str = "",
    note: str = "",
    expect_revision: str = "",
) -> Answer:
    """Save a short note for all future sessions: a decision with its reason, a fact that was hard to find, a failed
    approach, what the user asked you to remember. Never progress, guesses, or what the code or a note already says.
    cite: PATH#symbol or PATH:10-20, to go stale with the code. source: SESSION_ID:INDEX. ttl: 30d. due: a todo's date.
    To correct a note, pass `note` and the `expect_revision` that you read.
    """
    attributes = NoteAttributes(
        kind=kind,
        cite=cite,
        messages=[source] if source else None,
        tags=tags,
        is_global=scope == "global" if scope else None,
        ttl=ttl,
        due=due,
    )
    if note:
        return _saved(_notes(call).edit(note, text or None, expect_revision=expect_revision, **attributes))
    if expect_revision:
        raise InvalidInputError("Say in `note` which note to correct, or leave out `expect_revision` to add one.")
    return _saved(_notes(call).add(text, **attributes))


def read_notes(
    call: Call, note: str = "", history: bool = False, cursor: int | None = None, offset: int = 0, project: str = ""
) -> Answer:
    """Read a `note` by its id or name, or its `history`. With no note, list this project's, and get a cursor. With
    `cursor`, see what other sessions have added, changed or forgotten since. project: as for search_memory.
    """
    check_range("offset", offset, 0)
    notes = _notes(call, project)
    if note:
        return (_history if history else _whole)(notes, note, offset)
    if history:
        raise InvalidInputError("Say in `note` whose history to read.")
    narrowed = wording.NARROWED if not project and call.own_folder(project) else ""
    return _listed(notes, offset, narrowed) if cursor is None else _changes(notes, cursor, narrowed)


def judge_note(
    call: Call, note: str, verdict: Literal["useful", "stale", "wrong", "forget"], expect_revision: str = ""
) -> Answer:
    """Say how a note served you: useful strengthens it, stale demotes it, wrong archives it. forget deletes it, and
    needs `expect_revision` if someone else wrote it. On the user's notes, all but useful waits for their review.
    """
    if verdict != "forget":
        return _saved(_notes(call).feedback(note, verdict, expect_revision=expect_revision))
    deletion = _notes(call).delete(note, expect_revision=expect_revision)
    id = deletion.notes[0]
    if deletion.proposed:
        return Answer(_OUTCOMES["proposed"], f"proposed {id}")
    return Answer(f"Forgotten. The user can undo that with `vibemem note restore {id[:8]}`.", f"forgot {id}")


def _notes(call: Call, project: str = "") -> Notes:
    """Those of the caller's project and the global ones, unless another is asked for or it is in none."""
    is_own = call.own_folder(project) or project.strip() == "."
    return call.notes.seen_by(within="." if is_own else project.strip() or ALL)


def _saved(note: SavedNote) -> Answer:
    waits = "It is searchable, but is briefed only once the user approves it in `vibemem review`."
    advice = sentences(_OUTCOMES[note.outcome], waits if note.state == "candidate" or note.withheld else "")
    return Answer(framed([wording.note(note)], USUAL_BYTES, advice), f"{note.outcome} {note.id}")


def _whole(notes: Notes, name: str, offset: int) -> Answer:
    note = notes.get(name)
    if offset >= len(note.text):
        raise InvalidInputError(f"The note has {len(note.text)} characters. Give a smaller offset.")
    links = notes.links(note.id)
    sections = [
        wording.whole_note(note, offset),
        line(f"Name: {note.slug}" + (f" · tags: {', '.join(note.tags)}" if note.tags else "")),
        line(f"Written in session_id={note.author.session}" if note.author.session else ""),
        listing("Evidence:", [f"{each.place} ({each.validity})" for each in note.evidence], 2),
        listing("Links to:", _named(links.links)),
        listing("Linked from:", _named(links.backlinks)),
    ]
    notes.recalled([note])
    advice = "If it helped, or is no longer true, say so with judge_note or correct it with remember."
    return Answer(framed(sections, MOST_BYTES // 2, advice), f"1 note {note.id}")


def _history(notes: Notes, name: str, offset: int) -> Answer:
    revisions = notes.history(name)
    page = revisions[offset : offset + _PAGE]
    more = f"For older ones, pass offset={offset + _PAGE}." if len(revisions) > offset + _PAGE else ""
    advice = sentences(f"It has {counted(len(revisions), 'revision')}, here newest first.", more)
    text = framed([wording.revision(each) for each in page], MOST_BYTES // 2, advice)
    return Answer(text or advice, counted(len(page), "revision"))


def _listed(notes: Notes, offset: int, narrowed: str) -> Answer:
    cursor = notes.cursor()  # first, so that a note written meanwhile is told twice rather than never
    found = notes.list(limit=_PAGE + 1, offset=offset)
    more = f"For older ones, pass offset={offset + _PAGE}." if len(found) > _PAGE else ""
    advice = sentences(
        "" if found else "No note was found.", more, narrowed, f"For later changes, pass cursor={cursor}."
    )
    text = framed([wording.note(note) for note in found[:_PAGE]], USUAL_BYTES, advice)
    return Answer(text or advice, counted(len(found[:_PAGE]), "note"))


def _changes(notes: Notes, cursor: int, narrowed: str) -> Answer:
    page = notes.changes(cursor, limit=_PAGE)
    onward = f"{'There are more:' if page.more else 'For later changes,'} pass cursor={page.cursor}."
    advice = sentences("" if page.changes else "No other session has changed a note.", narrowed, onward)
    text = framed([wording.change(change) for change in page.changes], USUAL_BYTES, advice)
    return Answer(text or advice, counted(len(page.changes), "change"))


def _named(notes: list[Note]) -> list[str]:
    return [f"note={note.id[:8]} {note.slug}" for note in notes]


TOOLS = [Tool(remember, read_only=False), Tool(read_notes), Tool(judge_note, read_only=False)]
