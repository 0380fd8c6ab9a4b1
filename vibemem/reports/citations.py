"""The notes that cite a project's files."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from vibemem.notes import revisions
from vibemem.notes.content import Project
from vibemem.notes.context import NoteContext
from vibemem.notes.evidence import CitationChecker
from vibemem.notes.finding import select


class Citation(NamedTuple):
    place: str
    """Where the lines are now, if they have moved."""
    note: str
    slug: str
    stale: bool
    time: int


def citations(here: NoteContext, is_ours: Callable[[Project], bool]) -> Iterator[Citation]:
    """Of active notes and candidates in any scope, since a global note can cite this project's files too."""
    selection = select(here, {"all_projects": True})
    query = f"""SELECT id, slug, revision, doubted, updated FROM note
                WHERE {selection.where} AND key IN (SELECT note FROM note_label WHERE sort = 'file')"""
    checker = CitationChecker(here)
    for id, slug, revision, doubted, updated in here.db.rows(query, *selection.values):
        content = revisions.get(here.db, revision).content
        ours = tuple(cited for cited in content.files if is_ours(cited.project))
        evidence = checker.evidence(content._replace(files=ours, messages=()))
        stale = bool(doubted) or any(each.validity == "stale" for each in evidence)
        yield from (Citation(each.path, id, slug, stale, updated) for each in evidence if each.path)
