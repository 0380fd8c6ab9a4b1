"""Finding the calls that wrote a file, by its place in the repository rather than by where that lay."""

import os
import posixpath
from typing import NamedTuple

from vibemem.config import Settings
from vibemem.history.findings import WENT_THROUGH, Findings, WriteOrCommit
from vibemem.history.repository import Repository, absolute, is_rooted, place_in, repository_at
from vibemem.history.resolving import PathResolver, ignores_case
from vibemem.projects import comparable, is_within, locate
from vibemem.store.database import Database

_NOTHING = "No session is known to have written it. Edits by hand, and most by shell commands, leave no record."


class _Write(NamedTuple):
    session: int
    at: int
    time: int
    path: str
    checkout: str | None
    project_path: str | None
    ours: bool
    """The session worked on the repository in question."""


def writers(db: Database, settings: Settings, repository: Repository, target: str) -> Findings:
    """`target` is a file or a folder: absolute, or relative to the folder that was asked about."""
    path = absolute(os.path.expanduser(target), repository.folder)
    is_elsewhere = place_in(path, repository.checkout) is None or (is_rooted(target) and repository.is_no_project)
    if is_rooted(path) and (is_elsewhere or os.path.lexists(path)):
        repository = repository_at(db, settings, _folder_of(db, path))
    place = _place_of(path, repository)
    candidates = _candidates(db, repository, posixpath.basename(place), os.path.isdir(path) or target.endswith("/"))
    resolver = PathResolver(repository)
    resolved = [
        (write, *resolver.resolve(write.path, write.checkout, write.project_path, write.ours)) for write in candidates
    ]
    if calls := [_call(write, at) for write, at, ours in resolved if ours and _covers(place, at, write.path)]:
        return Findings(calls, [])
    if repository.is_no_project:
        # With no project to go by, the end of a path is all there is.
        ending = comparable(absolute(target, None)).lstrip("/")
        calls = [_call(write, at) for write, at, _ in resolved if f"/{comparable(write.path)}".endswith(f"/{ending}")]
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
    known = db.column("SELECT DISTINCT checkout FROM copy WHERE checkout IS NOT NULL")
    return str(max((checkout for checkout in known if is_within(path, checkout)), key=len, default=locate(folder)[0]))


def _candidates(db: Database, repository: Repository, name: str, is_folder: bool) -> list[_Write]:
    """The writes that went through and may concern `name`."""
    ours, values = repository.sessions
    # SQLite folds the case of ASCII only, and below a folder a relative path need not name it.
    pattern = "%" + "".join(letter if letter.isascii() else "%" for letter in name[-200:]) + "%"
    select = f"""
        SELECT m.session, m.idx, coalesce(m.time, s.updated, 0), touch.path, s.cwd, s.checkout, s.project_path, {ours}
        FROM touch CROSS JOIN message m ON m.key = touch.message CROSS JOIN active_session s ON s.key = m.session
        WHERE touch.written AND (touch.path LIKE ? OR (? AND touch.path NOT LIKE '/%'))
          AND {WENT_THROUGH}"""
    return [
        _Write(session, index, time, absolute(path, cwd), checkout, project_path, bool(is_ours))
        for session, index, time, path, cwd, checkout, project_path, is_ours in db.rows(
            select, *values, pattern, is_folder
        )
    ]


def _covers(place: str, written: str | None, path: str) -> bool:
    if written is None:
        return False
    if ignores_case(path):
        place, written = place.casefold(), written.casefold()
    return not place or f"{written}/".startswith(f"{place}/")


def _call(write: _Write, place: str | None) -> WriteOrCommit:
    return WriteOrCommit(write.session, write.at, write.time, path=place or write.path)
