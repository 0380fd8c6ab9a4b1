"""Finding the calls that wrote a file, by its place in the repository rather than by where that lay."""

import os
import posixpath

from vibemem.config import Settings
from vibemem.history import sql
from vibemem.history.findings import Findings, WriteOrCommit
from vibemem.history.repository import Repository, repository_at
from vibemem.history.resolving import PathResolver, ignores_case
from vibemem.projects import absolute, comparable, is_rooted, is_within, locate, place_in
from vibemem.store.database import Database

_NOTHING = "No session is known to have written it. Edits by hand, and most by shell commands, leave no record."


def writers(db: Database, settings: Settings, repository: Repository, target: str) -> Findings:
    """`target` is a file or a folder: absolute, or relative to the folder that was asked about."""
    path = absolute(os.path.expanduser(target), repository.folder)
    is_elsewhere = place_in(path, repository.checkout) is None or (is_rooted(target) and repository.is_no_project)
    if is_rooted(path) and (is_elsewhere or os.path.lexists(path)):
        repository = repository_at(db, settings, _folder_of(db, path))
    place = _place_of(path, repository)
    is_folder = os.path.isdir(path) or target.endswith("/")
    candidates = sql.writes_like(db, posixpath.basename(place), is_folder, repository.sessions)
    resolver, ending = PathResolver(repository), "/" + comparable(absolute(target, None)).lstrip("/")
    at_place, with_ending = [], []
    for session, index, time, recorded, cwd, checkout, project_path, is_ours in candidates:
        written = absolute(recorded, cwd)
        at, inside = resolver.resolve(written, checkout, project_path, is_ours)
        call = WriteOrCommit(session, index, time, path=at or written)
        if inside and _covers(place, at, written):
            at_place.append(call)
        elif f"/{comparable(written)}".endswith(ending):
            with_ending.append(call)
    # With no project to go by, the end of a path is all there is.
    calls = at_place or (with_ending if repository.is_no_project else [])
    return Findings(calls, [] if calls else [_NOTHING])


def _place_of(path: str, repository: Repository) -> str:
    """Empty for the whole repository."""
    if not is_rooted(path):
        return "" if path == "." else path
    place = locate(posixpath.dirname(path))
    worktree = place.checkout if place.is_worktree else None  # it may be gone, and lie inside the main one
    return place_in(path, worktree, repository.checkout, repository.project_path) or ""


def _folder_of(db: Database, path: str) -> str:
    """The folder to look for the repository from: the nearest that is in one, or that a session ran in."""
    folder = path if os.path.isdir(path) else posixpath.dirname(path)
    existing = folder
    while os.path.isabs(existing) and not os.path.isdir(existing):
        existing = os.path.dirname(existing)
    if os.path.exists(os.path.join(locate(existing).checkout, ".git")):
        return existing
    known = (checkout for checkout in sql.checkouts(db) if is_within(path, checkout))
    return max(known, key=len, default=locate(folder).checkout)


def _covers(place: str, written: str | None, path: str) -> bool:
    if written is None:
        return False
    if ignores_case(path):
        place, written = place.casefold(), written.casefold()
    return not place or f"{written}/".startswith(f"{place}/")
