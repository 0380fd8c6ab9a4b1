"""Which notes belong to the project at hand, wherever they were written."""

import os
from collections.abc import Iterable
from functools import cache, cached_property

from vibemem import projects
from vibemem.base.errors import NotFoundError
from vibemem.config import Settings
from vibemem.notes.content import Project
from vibemem.notes.scopes import GLOBAL, decoded, encoded, of_session, same_project
from vibemem.notes.sql import rows, sessions
from vibemem.projects import comparable
from vibemem.store.belonging import as_stored
from vibemem.store.database import Database
from vibemem.text.clean import clean


class NoteContext:
    """The notes as seen from one folder. It remembers what it finds, so make one for each call.

    With `within`, a project's name or folder, no name or link leads beyond that project and the global notes.
    """

    def __init__(self, db: Database, settings: Settings, folder: str | None = None, within: str | None = None) -> None:
        self.db, self.settings, self.within = db, settings, within
        self.as_given = projects.as_typed(folder or ".")
        self.folder = projects.real_path(self.as_given)
        self._place = projects.locate(self.folder)
        self.checkout = self._place.checkout
        self.checkout_of = cache(self._checkout_of)

    @cached_property
    def project(self) -> Project:
        return of_session(clean(self._place.project_path), self._place.remote, self.db.meta("host"))

    @cached_property
    def scopes(self) -> list[str]:
        """The values of `note.project` that mean this project."""
        return self.scopes_of(self.project)

    def scopes_of(self, project: Project) -> list[str]:
        return [encoded(known) for known in self._known if self.means(known, project)]

    def scopes_named(self, name: str) -> list[str]:
        """For reading, where a name may stand for several projects."""
        if _is_path(name):
            if recorded := self._recorded_at(name):
                return self.scopes_of(recorded)
            if os.path.isdir((there := self.at(name)).folder):
                return there.scopes
            meant = (there.project, *(known for known in self._known if _ends_with(known, name)))
            return [scope for project in meant for scope in self.scopes_of(project)]
        named = [encoded(known) for known in self._known if projects.matches([name], known.path)]
        return named + (self.scopes if projects.matches([name], self.project.path) else [])

    def reaches(self, scope: str) -> bool:
        return scope == GLOBAL or self.within in (None, projects.ALL) or scope in self._scopes_within

    @cached_property
    def _scopes_within(self) -> list[str]:
        return self.scopes_named(self.within or ".")

    def forget(self) -> None:
        """Call it after a write, which may have added a project."""
        for found in ("scopes", "_scopes_within", "_known", "_later_remotes"):
            vars(self).pop(found, None)

    def at(self, folder: str) -> "NoteContext":
        return NoteContext(self.db, self.settings, os.path.join(self.folder, os.path.expanduser(folder)))

    def choose(self, name: str) -> Project:
        """For writing, where a name must stand for one."""
        if name == projects.ALL:
            raise NotFoundError("A note is of one project, or global. Name the project, or give --global.")
        if name.casefold() == self.project.name.casefold():
            return self.project
        if _is_path(name) and (recorded := self._recorded_at(name)):
            return self.project if self.means(recorded, self.project) else recorded
        named: list[Project] = []
        for project in () if _is_path(name) else (*self._of_sessions(name), *self._known):
            if project.name.casefold() == name.casefold() and not any(same_project(project, it) for it in named):
                named.append(project)
        if len(named) > 1:
            paths = ", ".join(project.path for project in named)
            raise NotFoundError(f"{len(named)} projects are called {name!r}: {paths}. Give the folder.")
        if not named and not os.path.isdir(self.at(name).folder):
            raise NotFoundError(f"There is no project or folder {name!r}. Give the project's folder.")
        return named[0] if named else self.at(name).project

    def as_known(self, project: Project) -> Project:
        """A session's project, with the git remote by which other machines know it, if its folder is here."""
        return self.at(project.path).project if self._is_at_hand(project) and not project.remote else project

    def _checkout_of(self, project: Project) -> str | None:
        """Where its files are on this machine, if that is known."""
        return next((it.checkout for it in self._places_to_try(project) if self.means(project, it.project)), None)

    def _places_to_try(self, project: Project) -> Iterable["NoteContext"]:
        yield self
        namesakes = (known for known in self._known if known.name == project.name)
        for other in (project, *namesakes, *self._of_sessions(project.name)):
            if self._is_at_hand(other):
                yield self.at(other.path)

    def _is_at_hand(self, project: Project) -> bool:
        return project.host == self.project.host and os.path.isdir(project.path)

    def _recorded_at(self, path: str) -> Project | None:
        """The project that notes or sessions place in a folder which is gone, or is on another machine."""
        if os.path.isdir(folder := self.at(path).folder):
            return None
        spellings = {comparable(path), comparable(folder)}
        recorded = (*self._known, *self._of_sessions(projects.project_name(path) or path))
        return next((project for project in recorded if comparable(project.path) in spellings), None)

    @cached_property
    def _known(self) -> list[Project]:
        return [project for scope in rows.scopes(self.db) if (project := decoded(scope))]

    def _of_sessions(self, name: str) -> list[Project]:
        recorded = (of_session(*row) for row in sessions.projects(self.db))
        return [self.as_known(project) for project in recorded if project.name.casefold() == name.casefold()]

    def means(self, noted: Project, local: Project) -> bool:
        """Whether a note on the project `noted` is about the project `local`."""
        if any("[redacted:" in part for part in noted):
            path, remote = (as_stored(self.settings, part) or "" for part in (local.path, local.remote))
            local = local._replace(path=path, remote=remote)
        remote = noted.remote or self._later_remotes.get((noted.host, noted.path), "")
        # The folder may have moved since, and left a link behind.
        paths = (noted.path, projects.real_path(noted.path)) if self._is_at_hand(noted) else (noted.path,)
        return any(projects.same(path, remote, local.path, local.remote) for path in paths)

    @cached_property
    def _later_remotes(self) -> dict[tuple[str, str], str]:
        """For notes that were written before their repository had a remote."""
        return {(known.host, known.path): known.remote for known in self._known if known.remote}


def _is_path(name: str) -> bool:
    return name in (".", "..", "~") or "/" in name or "\\" in name


def _ends_with(project: Project, ending: str) -> bool:
    """By its remote, as in `acme/api`, or by its path."""
    by_remote = f"/{project.remote}".endswith(f"/{projects.remote_name(ending)}")
    return by_remote or comparable(project.path).endswith(f"/{comparable(ending)}")
