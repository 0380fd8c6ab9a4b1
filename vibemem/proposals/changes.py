"""How the queue tells of a change that an agent, or someone else's file, proposed for one of the user's notes."""

from collections.abc import Iterator

from vibemem.notes import history, lineage, revisions
from vibemem.notes.content import Content
from vibemem.notes.lineage import ProposedChange
from vibemem.notes.sql import rows
from vibemem.proposals.findings import ID_LENGTH, choices_of, excerpt, mark, quote
from vibemem.proposals.models import Proposal, ProposalEvidence
from vibemem.proposals.sql.notes import with_proposed_changes
from vibemem.store.database import Database

_VERBS = {"deleted": "Delete", "restored": "Restore", "stale": "Mark as stale"}


def waiting(db: Database) -> Iterator[tuple[Proposal, ProposedChange]]:
    for note, slug, revision, deleted in with_proposed_changes(db):
        current = revisions.get(db, revision).content
        for change in lineage.proposals(revisions.of_note(db, note), deleted=bool(deleted)):
            proposed, after = change.revision, current._replace(**change.changes)
            wordings = dict.fromkeys([current.text, after.text])
            evidence = [ProposalEvidence(quote(text), note=note, slug=slug) for text in wordings]
            origin = "Someone else's file" if proposed.foreign or proposed.editor.kind == "import" else "An agent"
            proposal = Proposal(
                id=mark(revision, proposed.id)[:ID_LENGTH],
                kind="change",
                text=_told(proposed.action, current, after),
                reason=f"{origin} ({proposed.editor.label}) proposed this. {slug} stays as it is until you accept.",
                project=current.project.name if current.project else None,
                evidence=[*evidence, *_successor(db, change.changes.get("superseded_by"))],
                notes=[note],
                choices=choices_of("change"),
                wording=change.changes.get("text"),
            )
            yield proposal, change


def _told(action: str, before: Content, after: Content) -> str:
    note = f"your {before.kind} {excerpt(before.text)}"
    changed = before.differences(after).keys()
    if not changed:
        return f"{_VERBS[action]} {note}"
    if after.state == "archived" and changed <= {"state", "superseded_by"}:
        return f"Archive {note}" + (" in favour of another" if after.superseded_by else "")
    wording = f" to {excerpt(after.text)}" if "text" in changed else ""
    others = "; ".join(history.changes(before, after))
    return f"Change {note}{wording}" + (f" ({others})" if others else "")


def _successor(db: Database, note: str | None) -> Iterator[ProposalEvidence]:
    if note and (row := rows.find(db, note)) and not row.deleted:
        yield ProposalEvidence(quote(revisions.get(db, row.revision).content.text), note=note, slug=row.slug)
