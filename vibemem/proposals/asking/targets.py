"""Which notes a model may propose to change, and how many."""

from vibemem.notes import lineage, revisions, scopes
from vibemem.notes.content import Project
from vibemem.notes.sql import rows
from vibemem.proposals.note_set import NoteSummary
from vibemem.store.database import Database

PROFILE_SLUG = "working-profile"
SUMMARY_TAG = "summary"


def is_editable(db: Database, note: NoteSummary) -> bool:
    """Every wording that it has had is an agent's or the model's. Approving a note is not writing it."""
    family = [note.id, *rows.twins(db, note.id)]
    history = (revision for id in family for revision in lineage.in_effect(revisions.of_note(db, id)))
    is_open = note.content.state == "active" and not note.content.pinned
    return is_open and all(revision.content.author.kind == "agent" for revision in history)


def most_changes(db: Database) -> int:
    """In one dream."""
    return rows.counts(db).active // 5


def named(db: Database, slug: str, project: Project | None) -> NoteSummary | None:
    """The note of that project, or the global one, that a new summary or profile would take the place of."""
    for row in rows.wanting_slug(db, slug):
        if not (row.deleted or row.twin_of) and scopes.same_scope(row.project, scopes.encoded(project)):
            return NoteSummary(row.id, row.slug, row.revision, row.project, revisions.get(db, row.revision).content)
    return None
