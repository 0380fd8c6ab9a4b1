"""The notes that cite a project's files."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from vibemem.notes import finding, revisions
from vibemem.notes.content import Project
from vibemem.notes.context import NoteContext
from vibemem.notes.evidence import CitationChecker
from vibemem.notes.sql import rows
from vibemem.reports.sql import notes_labelled


class Citation(NamedTuple):
    place: str
    """Where the lines are now, if they have moved."""
    note: str
    slug: str
    stale: bool
    time: int


def citations(context: NoteContext, is_ours: Callable[[Project], bool]) -> Iterator[Citation]:
    """Of active notes and candidates in any scope, since a global note can cite this project's files too."""
    db, checker, shown = context.db, CitationChecker(context), set(finding.ids(context, {"all_projects": True}))
    for note in (rows.get(db, id) for id in notes_labelled(db, "file") if id in shown):
        content = revisions.get(db, note.revision).content
        ours = tuple(cited for cited in content.files if is_ours(cited.project))
        evidence = checker.evidence(content._replace(files=ours, messages=()))
        stale = bool(note.doubted) or any(each.validity == "stale" for each in evidence)
        yield from (Citation(each.path, note.id, note.slug, stale, note.updated) for each in evidence if each.path)
