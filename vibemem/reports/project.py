"""Drawing up a project's map."""

import os
from functools import cache

from vibemem.base.errors import NotFoundError
from vibemem.config import Settings
from vibemem.history.repository import Repository, first_on_disk, repository_at
from vibemem.history.sql import recorded_projects
from vibemem.notes.context import NoteContext
from vibemem.notes.scopes import of_session
from vibemem.projects import Place
from vibemem.reports.citations import Citation, citations
from vibemem.reports.listing import Listing, files_in
from vibemem.reports.results import ProjectMap
from vibemem.reports.touches import touches
from vibemem.reports.tree import Tree
from vibemem.store import belonging
from vibemem.store.database import Database
from vibemem.text.clean import clean

_NOT_HERE = "The project is not on this machine, so these are only the files that sessions touched or notes cite."


def project_map(db: Database, settings: Settings, folder: str | os.PathLike[str] | None) -> ProjectMap:
    repository = repository_at(db, settings, folder)
    # The main working tree stands in for a worktree that was removed.
    top = first_on_disk(repository.checkout, repository.project_path)
    if top is None:
        repository, top = _as_sessions_knew_it(db, settings, repository)
    path = top or repository.project_path or repository.name
    touched = list(touches(db, repository))
    cited = _cited(NoteContext(db, settings, top), repository, on_disk=bool(top)) if settings.notes_enabled else []
    places = [touch.place for touch in touched] + [citation.place for citation in cited]
    listing = files_in(top) if top else Listing(places, "sessions", [_NOT_HERE])
    tree = Tree(listing.paths)
    for touch in touched:
        tree.add_touch(touch)
    for citation in cited:
        tree.add_citation(citation)
    return ProjectMap(repository.name, clean(path), listing.source, listing.notices, tree.root(repository.name))


def _cited(context: NoteContext, repository: Repository, on_disk: bool) -> list[Citation]:
    """With no working tree, the sessions say which project it is."""
    recorded = [] if on_disk else recorded_projects(context.db, repository.sessions)
    ours = [of_session(*row) for row in recorded] or [context.project]
    return list(citations(context, cache(lambda project: any(context.means(project, it) for it in ours))))


def _as_sessions_knew_it(db: Database, settings: Settings, repository: Repository) -> tuple[Repository, str | None]:
    """For a bare name or a folder that is not here: the project, and where this machine has it if it does."""
    if not (recorded := recorded_projects(db, repository.sessions)):
        asked = repository.folder or repository.name
        raise NotFoundError(f"There is no project or folder {asked[:200]!r}. `vibemem stats` lists the projects.")
    if repository.folder:
        return repository, None
    if local := first_on_disk(*(path for path, _, _ in recorded)):
        repository = repository_at(db, settings, local)
        return repository, first_on_disk(repository.checkout, repository.project_path)
    path, remote, _ = recorded[0]  # of several that have the name, a map is of one
    return repository._replace(sessions=belonging.to_project(db, Place(path, path, remote)), project_path=path), None
