"""Telling which sessions worked on a repository, and where in it a recorded path lies."""

import os
import posixpath
import re
from typing import NamedTuple

import orjson

from vibemem.projects import comparable, is_within, locate, project_name
from vibemem.store.database import Database
from vibemem.text.clean import clean

_ROOTED = re.compile(r"[/\\~]|[a-zA-Z]:[/\\]")


class Repository(NamedTuple):
    name: str
    folder: str | None
    """The one that was asked about, or None where only a name was given."""
    checkout: str | None = None
    project_path: str | None = None


def repository_at(db: Database, folder: str | os.PathLike[str] | None) -> Repository:
    """`folder` may be gone or on another machine. A bare word that names a project stands for all of that name."""
    given = clean(os.fspath(folder or "."))
    if re.fullmatch(r"[^/\\.~][^/\\]*", given) and (not os.path.isdir(given) or _is_project(db, given)):
        return Repository(given, None)
    path = absolute(os.path.expanduser(given), None if is_rooted(given) else clean(os.getcwd()))
    checkout, project_path, _ = locate(path)
    if not os.path.isdir(path):  # what was noted when it was indexed has to do
        noted = db.rows("SELECT checkout, project_path FROM copy WHERE ? IN (cwd, checkout) LIMIT 1", path)
        checkout, project_path = noted[0] if noted and all(noted[0]) else (checkout, project_path)
    return Repository(project_name(project_path) or project_path, path, checkout, project_path)


def _is_project(db: Database, name: str) -> bool:
    return any(project_name(path) == name for path in db.column("SELECT DISTINCT project_path FROM copy"))


def sessions_of(db: Database, repository: Repository) -> tuple[str, list[str | None]]:
    """A condition on `active_session s`, and its values.

    On this machine a namesake is another project. On another machine, the name is all there is to go by.
    """
    spellings = {comparable(path) for path in repository[1:] if path}
    spellings |= {comparable(os.path.realpath(path)) for path in repository[1:] if path and os.path.isdir(path)}
    paths = db.column("SELECT DISTINCT project_path FROM copy WHERE project_path IS NOT NULL")
    namesakes = [path for path in paths if (project_name(path) or "").casefold() == repository.name.casefold()]
    same = [path for path in paths if comparable(path) in spellings] if repository.folder else namesakes
    condition = """(s.project_path IN (SELECT value FROM json_each(?)) OR s.checkout = ?
                    OR (s.host_id IS NOT ? AND s.project_path IN (SELECT value FROM json_each(?))))"""
    values = [orjson.dumps(same).decode(), repository.checkout, db.meta("host"), orjson.dumps(namesakes).decode()]
    return condition, values


def recorded_paths(db: Database, repository: Repository) -> list[str]:
    """Where its sessions say that it lies: this machine's first, and then the latest."""
    condition, values = sessions_of(db, repository)
    select = f"""SELECT project_path FROM active_session s WHERE {condition} AND project_path NOT NULL
                 GROUP BY project_path ORDER BY max(host_id IS ?) DESC, max(updated) DESC"""
    return db.column(select, *values, db.meta("host"))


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
