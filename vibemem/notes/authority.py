"""What an agent may do to notes. A person may do anything."""

from vibemem.notes.content import Content
from vibemem.notes.models import Author, OutdatedError
from vibemem.notes.revisions import Revision

_SHORTEST_REVISION = 6


def needs_approval(content: Content) -> bool:
    """These lead every briefing or reach every project, so an agent can only propose them."""
    return content.kind == "preference" or content.project is None or content.pinned


def as_permitted(before: Content | None, after: Content, by: Author) -> Content:
    """`after`, made a candidate if only a person could make it active."""
    if by.kind == "person" or after.state != "active":
        return after
    if by.kind == "import" and before and before.differences(after).keys() <= {"tags", "aliases"}:
        return after  # what was approved is unchanged
    if before is None:
        may_be_active = not needs_approval(after)
    else:
        is_ordinary = not needs_approval(before) and not needs_approval(after) and before.project == after.project
        may_be_active = before.state == "active" and is_ordinary
    return after if may_be_active and by.kind == "agent" else after._replace(state="candidate")


def check_revision(current: Revision, expected: str | None, by: Author) -> None:
    """Refuse a change that is made in ignorance of the current revision."""
    name, expected = current.content.slug, (expected or "").strip().lower()
    if expected and not (len(expected) >= _SHORTEST_REVISION and current.id.startswith(expected)):
        raise OutdatedError(
            f"Note {name} is now at revision {current.id}, by {current.editor.label}. Read it again, then retry.",
            current.id,
        )
    others = [writer for writer in (current.content.author, current.editor) if not _is_same_writer(writer, by)]
    if not expected and by.kind != "person" and others:
        raise OutdatedError(
            f"Note {name} has another writer ({others[0].label}). Read it, then give its revision, "
            f"{current.id}, as the one you expect (--expect-revision, or expect_revision in a tool).",
            current.id,
        )


def _is_same_writer(first: Author, second: Author) -> bool:
    return (first.kind, first.name) == (second.kind, second.name)
