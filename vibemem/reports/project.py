"""Drawing up a project's map."""

import os
from functools import cache

from vibemem.base.errors import NotFoundError
from vibemem.config import Settings
from vibemem.history.repository import Repository, first_on_disk, recorded_paths, repository_at
from vibemem.notes.context import NoteContext
from vibemem.reports.citations import Citation, citations
from vibemem.reports.listing import Listing, files_in
from vibemem.reports.results import ProjectMap
from vibemem.reports.touches import touches
from vibemem.reports.tree import Tree
from vibemem.store.database import Database
from vibemem.text.clean import clean

_NOT_HERE = "The project is not on this machine, so these are only the files that sessions touched or notes cite."


def project_map(db: Database, settings: Settings, folder: str | os.PathLike[str] | None) -> ProjectMap:
    repository = repository_at(db, settings, folder)
    top = _on_disk(repository)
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


def _cited(here: NoteContext, repository: Repository, on_disk: bool) -> list[Citation]:
    """With no working tree there is no remote to compare, and the name is all there is to go by."""
    if on_disk:
        return list(citations(here, cache(lambda project: here.means(project, here.project))))
    return list(citations(here, lambda project: project.name.casefold() == repository.name.casefold()))


def _on_disk(repository: Repository) -> str | None:
    """The main working tree stands in for a worktree that was removed."""
    return first_on_disk(repository.checkout, repository.project_path)


def _as_sessions_knew_it(db: Database, settings: Settings, repository: Repository) -> tuple[Repository, str | None]:
    """For a bare name or a folder that is not here: the project, and where this machine has it if it does."""
    if not (paths := recorded_paths(db, repository)):
        asked = repository.folder or repository.name
        raise NotFoundError(f"There is no project or folder {asked[:200]!r}. `vibemem stats` lists the projects.")
    if repository.folder:
        return repository, None
    if local := first_on_disk(*paths):
        repository = repository_at(db, settings, local)
        return repository, _on_disk(repository)
    return repository._replace(project_path=paths[0]), None
