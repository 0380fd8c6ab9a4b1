"""What has happened to the notes since a reader last looked."""

from vibemem.base.times import to_datetime
from vibemem.notes.context import NoteContext
from vibemem.notes.models import Author
from vibemem.notes.reading import notes
from vibemem.notes.results import NoteChange, NoteChanges
from vibemem.notes.scopes import GLOBAL
from vibemem.notes.sql import changes
from vibemem.projects import ALL


def changes_since(context: NoteContext, cursor: int, limit: int, all_projects: bool, reader: Author) -> NoteChanges:
    """Less what the reader's own session did."""
    everywhere = all_projects or context.within == ALL
    scopes = None if everywhere else [GLOBAL, *context.scopes_named(context.within or ".")]
    found = changes.after(context.db, cursor, limit + 1, scopes, reader if reader.session else None)
    page, more = found[:limit], len(found) > limit
    shown = {id for _, id, _, _, scope in page if scope is not None and context.reaches(scope)}
    by_id = {note.id: note for note in notes(context, shown)}
    told = [NoteChange(id, action, to_datetime(time), author, by_id.get(id)) for time, id, action, author, _ in page]
    return NoteChanges(told, page[-1][0] if more else changes.latest(context.db), more)
