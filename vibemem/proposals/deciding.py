"""Carrying out a person's decision, by way of the one writer of notes and in the transaction that rechecks it."""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import TypeVar

from vibemem.base.errors import InvalidInputError
from vibemem.notes import editing, removal
from vibemem.notes.content import Content
from vibemem.notes.lineage import ProposedChange
from vibemem.notes.models import KINDS, Author, check_choice
from vibemem.notes.revisions import Revision
from vibemem.notes.sanitizer import MAX_ITEMS
from vibemem.notes.sql import rows
from vibemem.notes.writer import Writer
from vibemem.proposals import reviewing
from vibemem.proposals.findings import Finding, NewNote, pair_mark
from vibemem.proposals.models import MODEL_KINDS, Proposal
from vibemem.proposals.sql import queue
from vibemem.text.phrases import counted

Item = TypeVar("Item")

_MODEL = Author("agent", "model")
_PLACES = {"first": "1", "second": "2"}
# What a word means where it is not on offer, so that one key can dismiss anything.
_SYNONYMS = {
    "contradiction": {"dismiss": "both"},
    "clash": {"dismiss": "first"},
    "duplicate": {"both": "dismiss"},
    "merge": {"both": "dismiss"},
    "faded": {"both": "dismiss"},
    "rewound": {"both": "dismiss"},
}


def decide(writer: Writer, id: str, choice: str, text: str | None) -> tuple[Proposal, str, str]:
    """The proposal, the name of the choice, and a sentence on what was done."""
    proposal, finding = reviewing.find(writer.db, id)
    choice = _offered(proposal, choice, text)
    if isinstance(finding, list):
        settle = _settle_clash if proposal.kind == "clash" else _settle_candidate
        return proposal, choice, settle(writer, finding, choice, text)
    if isinstance(finding, ProposedChange):
        return proposal, choice, _settle_change(writer, finding, choice, text)
    if choice in ("dismiss", "both"):
        done = f"{'Kept both' if choice == 'both' else 'Dismissed'}. It will not be proposed again."
    else:
        notes = [writer.current(note) for note in finding.revisions]
        wording = finding.wording or "" if text is None else text
        done = _ACCEPT[finding.kind](writer, finding, notes[::-1] if choice == "second" else notes, wording)
    queue.remember(writer.db, finding.marks if choice == "dismiss" else finding.marks_if_accepted or finding.marks)
    queue.remove(writer.db, finding.marks[:1])
    return proposal, choice, done


def _offered(proposal: Proposal, choice: str, text: str | None) -> str:
    names = [each.name for each in proposal.choices]
    meanings = {place: name for name, place in _PLACES.items()} | _SYNONYMS.get(proposal.kind, {})
    if proposal.kind == "clash" and text is not None:
        meanings["accept"] = "first"
    if (meant := meanings.get(choice, choice)) not in names:
        raise InvalidInputError(f"For this {proposal.kind}, choose one of: {', '.join(names)}.")
    if text is not None and (proposal.wording is None or choice in ("dismiss", "both")):
        raise InvalidInputError("There is no wording to edit in this decision. Leave the text out.")
    return meant


def _settle_change(writer: Writer, change: ProposedChange, choice: str, text: str | None) -> str:
    """What was proposed is done to the note as it is now, with `text` in place of the proposed wording."""
    proposed, changes = change
    current = writer.current(note := proposed.note)
    if choice == "dismiss":
        writer.revise(current, current.content, "declined", answers=proposed)
        return f"Kept {_slug(writer, note)} as it is."
    author = proposed.content.author if "text" in changes else current.content.author
    content = writer.reworded(current.content._replace(**changes, author=author), text)
    writer.revise(current, content, "accepted", answers=proposed)
    heir = rows.find(writer.db, changes.get("superseded_by") or "")
    if heir and heir.state == "candidate" and not heir.deleted:
        editing.approve(writer, heir.id, None)
    match proposed.action if proposed.proposed else None:
        case "deleted":
            removal.delete(writer, note, None)
        case "restored":
            removal.restore(writer, note)
        case "stale":
            editing.feedback(writer, note, "stale", None)
    return f"Made the change to {_slug(writer, note)}."


def _settle_candidate(writer: Writer, versions: list[Revision], choice: str, text: str | None) -> str:
    note = versions[0].note
    if choice == "dismiss":
        return f"Archived {editing.archive(writer, note, None, None).slug}."
    current = writer.current(note)
    writer.revise(current, writer.reworded(current.content, text)._replace(state="active"), "approved")
    return f"Approved {_slug(writer, note)}."


def _settle_clash(writer: Writer, versions: list[Revision], choice: str, text: str | None) -> str:
    note = versions[0].note
    kept = versions[0 if choice == "both" else int(_PLACES.get(choice, choice)) - 1]
    writer.revise(writer.current(note), writer.reworded(kept.content, text), "resolved", settles=True)
    if choice != "both":
        return f"Settled {_slug(writer, note)}. The other wording stays in its history."
    others = [writer.create(each.content._replace(slug="", aliases=(), created=0))[0] for each in versions[1:]]
    for pair in combinations([note, *others], 2):  # the person has just said that both may stand
        queue.remember(writer.db, [pair_mark("contradiction", *pair), pair_mark("duplicate", *pair)])
    return f"Kept {' and '.join(_slug(writer, id) for id in (note, *others))} as notes of their own."


def _save(writer: Writer, finding: Finding, notes: list[Revision], wording: str) -> str:
    new = finding.new_note or NewNote("failure" if finding.kind == "fix" else "preference")
    if new.replaces:
        return _rewrite(writer, finding, notes, wording)
    project = finding.project and writer.context.as_known(finding.project)
    blank = Content("", new.slug, new.kind, project=project, tags=tuple(new.tags), messages=tuple(finding.messages))
    content = _worded(writer, finding, blank, wording)
    id, is_new = writer.create(content)
    if is_new:
        return f"Saved {_slug(writer, id)}."
    said = writer.current(id)
    cited = _joined(said.content.messages, content.messages, room=MAX_ITEMS - len(said.content.files))
    writer.revise(said, said.content._replace(state="active", superseded_by=None, messages=cited), "approved")
    return f"{_slug(writer, id)} already says this, and now cites the evidence."


def _rewrite(writer: Writer, finding: Finding, notes: list[Revision], wording: str) -> str:
    content = _worded(writer, finding, notes[0].content, wording)
    writer.revise(notes[0], content._replace(messages=tuple(finding.messages) or content.messages), "edited")
    return f"Reworded {_slug(writer, notes[0].note)}."


def _sort(writer: Writer, finding: Finding, notes: list[Revision], wording: str) -> str:
    check_choice("kind", kind := wording.strip().lower(), KINDS)
    note = editing.edit(writer, notes[0].note, None, {"kind": kind}, (), notes[0].id)
    return f"Filed {note.slug} under “{note.kind}”."


def _archive(writer: Writer, finding: Finding, notes: list[Revision], wording: str) -> str:
    return f"Archived {editing.archive(writer, notes[0].note, None, None).slug}."


def _keep_one(writer: Writer, finding: Finding, notes: list[Revision], wording: str) -> str:
    kept, other = (each.note for each in notes)
    editing.archive(writer, other, None, superseded_by=kept)
    editing.approve(writer, kept, None)
    return f"Kept {_slug(writer, kept)}, and archived {_slug(writer, other)}."


def _merge(writer: Writer, finding: Finding, notes: list[Revision], wording: str) -> str:
    kept, *others = notes
    content, archived = _worded(writer, finding, kept.content, wording), []
    for other in others:  # first, so that their names and their wording are free
        archived.append(_slug(writer, other.note))
        editing.archive(writer, other.note, None, superseded_by=kept.note)
        content = _absorbing(content, other.content)
    if finding.kind == "global":
        writer.revise(kept, content._replace(project=None), "rescoped")
        return f"Made {_slug(writer, kept.note)} global, and archived {counted(len(others), 'copy', 'copies')}."
    writer.revise(kept, content, "merged")
    return f"Merged {', '.join(archived)} into {_slug(writer, kept.note)}."


def _tag(writer: Writer, finding: Finding, notes: list[Revision], wording: str) -> str:
    if not any(map(str.isalnum, wording)):
        raise InvalidInputError("A tag needs a letter or a digit. Give another.")
    tagged = [editing.edit(writer, each.note, None, {"tags": [wording]}, (), each.id) for each in notes]
    return f"Tagged {counted(sum(each.outcome == 'changed' for each in tagged), 'note')}."


def _link(writer: Writer, finding: Finding, notes: list[Revision], wording: str) -> str:
    source, target = notes
    text = f"{source.content.text}\n\nSee also [[{_slug(writer, target.note)}]]."
    writer.revise(source, source.content._replace(text=text), "linked")
    return f"Linked {_slug(writer, source.note)} to {_slug(writer, target.note)}."


_ACCEPT: dict[str, Callable[[Writer, Finding, list[Revision], str], str]] = {
    "request": _save,
    "correction": _save,
    "fix": _save,
    "lesson": _save,
    "profile": _save,
    "summary": _save,
    "rewrite": _rewrite,
    "merge": _merge,
    "kind": _sort,
    "rewound": _archive,
    "faded": _archive,
    "contradiction": _keep_one,
    "duplicate": _merge,
    "global": _merge,
    "topic": _tag,
    "link": _link,
}


def _worded(writer: Writer, finding: Finding, content: Content, wording: str) -> Content:
    """A model stays the author of its words, unless the person has edited them."""
    if finding.kind in MODEL_KINDS and wording.strip() == finding.wording:
        return content._replace(text=wording, author=_MODEL)
    return writer.reworded(content, wording)


def _absorbing(content: Content, other: Content) -> Content:
    files = _joined(content.files, other.files, room=MAX_ITEMS - len(content.messages))
    return content._replace(
        tags=_joined(content.tags, other.tags),
        aliases=_joined(content.aliases, other.aliases),
        files=files,
        messages=_joined(content.messages, other.messages, room=MAX_ITEMS - len(files)),
        expires=content.expires and other.expires and max(content.expires, other.expires),
        due=content.due or other.due,
    )


def _joined(first: Sequence[Item], second: Sequence[Item], room: int = MAX_ITEMS) -> tuple[Item, ...]:
    return tuple(dict.fromkeys([*first, *second]))[:room]


def _slug(writer: Writer, note: str) -> str:
    return rows.get(writer.db, note).slug
