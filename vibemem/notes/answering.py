"""The user's answer to a change that an agent, or someone else's file, proposed for one of their notes."""

from vibemem.notes import editing, removal
from vibemem.notes.lineage import ProposedChange
from vibemem.notes.sql import rows
from vibemem.notes.writer import Writer


def decline(writer: Writer, proposal: ProposedChange) -> None:
    current = writer.current(proposal.revision.note)
    writer.revise(current, current.content, "declined", answers=proposal.revision)


def accept(writer: Writer, proposal: ProposedChange, text: str | None) -> None:
    """What was proposed is done to the note as it is now, with `text` in place of the proposed wording."""
    proposed, changes = proposal
    current = writer.current(id := proposed.note)
    content = current.content._replace(**changes)
    if text is not None and writer.sanitizer.text(text) != content.text:
        content = content._replace(text=text, author=writer.by)
    elif "text" in changes:
        content = content._replace(author=proposed.content.author)
    writer.revise(current, content, "accepted", answers=proposed)
    if (heir := changes.get("superseded_by")) and _is_candidate(writer, heir):
        editing.approve(writer, heir, None)
    match proposed.action if proposed.proposed else None:
        case "deleted":
            removal.delete(writer, id, None)
        case "restored":
            removal.restore(writer, id)
        case "stale":
            editing.feedback(writer, id, "stale", None)


def _is_candidate(writer: Writer, id: str) -> bool:
    return (row := rows.find(writer.db, id)) is not None and row.state == "candidate" and not row.deleted
