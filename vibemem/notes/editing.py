"""The changes that can be made to a note, each by way of the writer."""

from collections.abc import Sequence

from vibemem.agents.shell import require_person
from vibemem.base import times
from vibemem.base.errors import InvalidInputError, NotFoundError
from vibemem.notes import attributes, authority, derived, finding, history, reading, revisions
from vibemem.notes.content import Content
from vibemem.notes.models import VERDICTS, NoteAttributes, check_choice
from vibemem.notes.results import Outcome, SavedNote
from vibemem.notes.revisions import Revision
from vibemem.notes.sql import records, rows
from vibemem.notes.writer import Writer


def add(writer: Writer, text: str, given: NoteAttributes, supersedes: str | None, expect: str | None) -> SavedNote:
    if expect and not supersedes:
        raise InvalidInputError(
            "A new note has no revision to expect. Say which note it supersedes, or leave that out."
        )
    content = attributes.applied(writer.context, Content(text, project=writer.context.project, author=writer.by), given)
    old = _checked(writer, supersedes, expect) if supersedes else None
    if old and writer.must_ask(old.note):
        id, is_new = writer.create(content._replace(state="candidate"))  # it waits too, or the briefing would hold both
        _supersede(writer, old, id)
    elif old:
        _supersede(writer, old, heir := writer.new_id())  # first, so that the new note may take over its slug
        id, is_new = writer.create(content, id=heir)
        if not is_new:
            _supersede(writer, writer.current(old.note), id)
    else:
        id, is_new = writer.create(content)
    if is_new and not given.get("kind"):
        records.set_unsorted(writer.db, id, True)
    return _saved(writer, id, "added" if is_new else "repeat")


def _supersede(writer: Writer, old: Revision, heir: str) -> None:
    if heir == old.note:
        raise InvalidInputError("This says the same as the note that it would supersede. Edit that note instead.")
    writer.revise(old, old.content._replace(state="archived", superseded_by=heir), "superseded")


def edit(
    writer: Writer, name: str, text: str | None, given: NoteAttributes, clear: Sequence[str], expect: str | None
) -> SavedNote:
    current = _checked(writer, name, expect)
    content = attributes.applied(writer.context, attributes.cleared(current.content, clear), given)
    content = writer.reworded(content, text)
    if given.get("kind") and not writer.must_ask(current.note):
        records.set_unsorted(writer.db, current.note, False)
    return _revised(writer, current, content, "edited", settles=content.text != current.content.text)


def revert(writer: Writer, name: str, revision: str | None, expect: str | None) -> SavedNote:
    current = _checked(writer, name, expect)
    past = revisions.of_note(writer.db, current.note)
    by_id, last_change = {each.id: each for each in past}, current
    while last_change.action == "declined" and last_change.parents and last_change.parents[0] in by_id:
        last_change = by_id[last_change.parents[0]]
    if revision is None and by_id.keys().isdisjoint(last_change.parents[:1]):
        raise NotFoundError(f"Note {name} has no earlier revision to go back to.")
    target = history.pick(past, revision or last_change.parents[0])
    return _revised(writer, current, target.content, "reverted", settles=True)


def resolve(writer: Writer, name: str, keep: str | None, expect: str | None) -> SavedNote:
    require_person("settle a clash", is_agent=writer.is_agent)
    current = _checked(writer, name, expect)
    kept = history.pick(revisions.of_note(writer.db, current.note), keep) if keep else current
    return _revised(writer, current, kept.content, "resolved", settles=True)


def approve(writer: Writer, name: str, expect: str | None) -> SavedNote:
    require_person("approve a note", is_agent=writer.is_agent)
    current = _checked(writer, name, expect)
    return _revised(writer, current, current.content._replace(state="active", superseded_by=None), "approved")


def archive(writer: Writer, name: str, expect: str | None, superseded_by: str | None) -> SavedNote:
    current = _checked(writer, name, expect)
    heir = finding.resolve(writer.context, superseded_by) if superseded_by else current.content.superseded_by
    if heir == current.note:
        raise InvalidInputError("A note cannot supersede itself. Name the note that takes its place.")
    content = current.content._replace(state="archived", superseded_by=heir)
    return _revised(writer, current, content, "superseded" if superseded_by else "archived")


def feedback(writer: Writer, name: str, verdict: str, expect: str | None) -> SavedNote:
    check_choice("feedback", verdict, VERDICTS)
    current = writer.current(id := finding.resolve(writer.context, name))
    if expect:
        authority.check_revision(current, expect, writer.by)
    if writer.must_ask(id):
        if verdict == "wrong":
            return _revised(writer, current, current.content._replace(state="archived"), "archived")
        if rows.get(writer.db, id).doubted:  # it is out of the briefing, and only the user puts it back
            return _saved(writer, id, "unchanged")
        if verdict == "stale":
            writer.propose(current, current.content, "stale")
            return _saved(writer, id, "proposed")
    moment = max([times.now(), *(time + 1 for time, _, _ in records.feedback_on(writer.db, id))])
    records.add_feedback(writer.db, writer.new_id(), id, moment, current.id, verdict)
    if verdict == "stale":
        writer.settle(id, "stale")
    else:
        derived.refresh(writer.db, id)
        writer.log(id, verdict)
    if verdict == "wrong":
        writer.revise(current, current.content._replace(state="archived"), "archived")
    return _saved(writer, id, "changed")


def _checked(writer: Writer, name: str, expect: str | None) -> Revision:
    current = writer.current(finding.resolve(writer.context, name))
    authority.check_revision(current, expect, writer.by)
    return current


def _revised(writer: Writer, current: Revision, content: Content, action: str, settles: bool = False) -> SavedNote:
    changed = writer.revise(current, content, action, settles=settles)
    return _saved(writer, current.note, "changed" if changed else "unchanged")


def _saved(writer: Writer, id: str, outcome: Outcome) -> SavedNote:
    return SavedNote(**vars(reading.get(writer.context, id)), outcome="proposed" if id in writer.proposed else outcome)
