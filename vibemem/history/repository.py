"""Telling which sessions worked on a repository, and where in it a recorded path lies."""

import os
import posixpath
import re
from typing import NamedTuple

from vibemem.config import Settings
from vibemem.history import sql
from vibemem.projects import ALL, comparable, is_outside_projects, is_within, locate, project_name
from vibemem.store import belonging
from vibemem.store.belonging import Condition
from vibemem.store.database import Database
from vibemem.text.clean import clean

_ROOTED = re.compile(r"[/\\~]|[a-zA-Z]:[/\\]")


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


def is_rooted(path: str) -> bool:
    return bool(_ROOTED.match(path))


def absolute(path: str, cwd: str | None) -> str:
    """With forward slashes and no `..`. A path stays relative only if the folder is not known."""
    whole = path if is_rooted(path) or not cwd else f"{cwd}/{path}"
    return posixpath.normpath(whole.replace("\\", "/"))


def place_in(path: str, *folders: str | None) -> str | None:
    """The rest of an `absolute` path below the first of `folders` that holds it, spelt as it is in the path."""
    for folder in folders:
        if folder and is_within(path, folder):
            depth = comparable(path).count("/") - comparable(folder).count("/")
            return "/".join(path.split("/")[-depth:]) if depth else ""
    return None
