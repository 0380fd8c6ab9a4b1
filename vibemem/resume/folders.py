"""Finding the folder of this machine in which a session can go on."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from vibemem import projects
from vibemem.base.session import Session
from vibemem.config import Settings
from vibemem.store import locations
from vibemem.store.belonging import as_stored
from vibemem.store.database import Database

_HOME = re.compile(r"(?i)(?:[a-z]:)?/(?:home|users)/[^/]+|/root(?=/)")


def folder_here(db: Database, settings: Settings, session: Session, place: tuple[str | None, ...]) -> str | None:
    """Its own if that still holds its project. Otherwise the same place in a checkout with its remote, or its path."""
    checkout, project_path, remote = place

    def remote_at(folder: str) -> str | None:
        return as_stored(settings, projects.locate(folder).remote)

    def may_be_it(folder: str) -> bool:
        return _exists(folder) and not (remote and remote_at(folder) not in (remote, None))

    recorded = [folder for folder in (session.cwd, checkout, project_path) if folder]
    is_anothers = bool(session.member) or session.foreign
    if is_anothers:  # theirs may be there too, on a machine that several people use
        recorded = list(map(_in_this_home, recorded))
    below = projects.place_in(projects.absolute(session.cwd or "", None), checkout) or ""
    clones = (top for top in _checkouts(db, recorded, is_anothers) if remote_at(top) == remote) if remote else iter(())
    by_path = filter(may_be_it, (*recorded, *map(_in_this_home, recorded)))
    if clone := next(clones, None):
        return inside if os.path.isdir(inside := os.path.normpath(os.path.join(clone, below))) else clone
    if is_anothers and remote:  # their path says nothing of this machine
        return None
    return next(by_path, None) or next(filter(may_be_it, _repository_around(session.cwd or "")), None)


def _checkouts(db: Database, recorded: list[str], prefers_current: bool) -> Iterator[str]:
    """Where it was, where the person is, and then where other sessions ran, the latest first."""
    current = []
    with suppress(FileNotFoundError):
        current.append(os.getcwd())
    known = (*current, *recorded) if prefers_current else (*recorded, *current)
    known = (*known, *map(_in_this_home, recorded), *locations.latest_project_paths(db))
    return (projects.locate(folder).checkout for folder in known if _exists(folder))


def _in_this_home(folder: str) -> str:
    home = _HOME.match(folder := folder.replace("\\", "/"))
    return os.path.normpath(os.path.expanduser("~" + folder[home.end() :])) if home else folder


def _repository_around(gone: str) -> Iterator[str]:
    """For a folder that was gone before it was indexed, so that its repository is not on record."""
    above = next(filter(_exists, map(str, Path(gone).parents)), None)
    if above and not projects.is_outside_projects(above):
        checkout = projects.locate(above).checkout
        if os.path.exists(os.path.join(checkout, ".git")):
            yield checkout


def _exists(folder: str) -> bool:
    return os.path.isabs(folder) and os.path.isdir(folder)
