"""Telling which sessions worked on a repository, and where in it a recorded path lies."""

import os
import re
from typing import NamedTuple

from vibemem.config import Settings
from vibemem.history import sql
from vibemem.projects import ALL, absolute, is_outside_projects, is_rooted, locate, project_name
from vibemem.store import belonging
from vibemem.store.belonging import Condition
from vibemem.store.database import Database
from vibemem.text.clean import clean


class Repository(NamedTuple):
    name: str
    sessions: Condition
    """Those that worked on it."""
    folder: str | None = None
    """The one that was asked about, or None where only a name was given."""
    checkout: str | None = None
    project_path: str | None = None
    remote: str | None = None

    @property
    def is_no_project(self) -> bool:
        """Then all projects are meant."""
        return is_outside_projects(self.folder) if self.folder else self.name == ALL


def repository_at(db: Database, settings: Settings, folder: str | os.PathLike[str] | None) -> Repository:
    """`folder` may be gone or on another machine. A bare word that names a project stands for all of that name."""
    given = clean(os.fspath(folder or "."))
    if given == ALL:
        return Repository(ALL, belonging.TO_ANY)
    if re.fullmatch(r"[^/\\.~][^/\\]*", given) and (not os.path.isdir(given) or _is_project(db, given)):
        return Repository(given, belonging.to_namesakes(db, given))
    path = absolute(os.path.expanduser(given), None if is_rooted(given) else clean(os.getcwd()))
    place = locate(path)
    if not os.path.isdir(path):  # what was noted when it was indexed has to do
        place = sql.recorded_place(db, path) or place
    name = project_name(place.project_path) or place.project_path
    return Repository(name, belonging.to_project_at(db, settings, place), path, *place)


def _is_project(db: Database, name: str) -> bool:
    return any(project_name(path) == name for path in sql.project_paths(db))


def first_on_disk(*folders: str | None) -> str | None:
    return next((folder for folder in folders if folder and os.path.isabs(folder) and os.path.isdir(folder)), None)
