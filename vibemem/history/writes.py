"""Finding the calls that wrote a file, by its place in the repository rather than by where that lay."""

import os
import posixpath
from collections.abc import Iterator
from typing import NamedTuple

from vibemem.config import Settings
from vibemem.history import sql
from vibemem.history.calls import details_of, tool_calls
from vibemem.history.findings import Findings, WriteOrCommit, words_in
from vibemem.history.repository import Repository, repository_at
from vibemem.history.resolving import PathResolver, folder_of, ignores_case
from vibemem.history.runs import Run
from vibemem.projects import absolute, comparable, is_rooted, is_within, locate, place_in
from vibemem.shell.lines import commands_in
from vibemem.shell.reach import may_write
from vibemem.shell.writes import written_by
from vibemem.store.belonging import Condition
from vibemem.store.bodies import unpack
from vibemem.store.database import Database

_NOTHING = "No session is known to have written it. Edits by hand, by scripts and by wildcards leave no record."
_UNSTRUCTURED = (
    "Some sessions that name it were stored without their commands, so writes through the shell may be missing."
)


class Mention(NamedTuple):
    """A call that wrote a file, or read it."""

    session: int
    at: int
    time: int
    path: str
    is_ours: bool
    checkout: str | None
    project_path: str | None
    place: str | None = None


def writers(db: Database, settings: Settings, repository: Repository, target: str) -> Findings:
    """`target` is a file or a folder: absolute, or relative to the folder that was asked about."""
    found, is_complete = mentions(db, settings, repository, target)
    calls = [WriteOrCommit(each.session, each.at, each.time, path=each.place or each.path) for each in found]
    return Findings(calls, [_NOTHING] * (not calls) + [_UNSTRUCTURED] * (not is_complete))


def mentions(
    db: Database, settings: Settings, repository: Repository, target: str, reads: bool = False
) -> tuple[list[Mention], bool]:
    """The writes, with `reads` the reads too, and whether none can be missing for want of structure."""
    path = absolute(os.path.expanduser(target), repository.folder)
    is_elsewhere = place_in(path, repository.checkout) is None or (is_rooted(target) and repository.is_no_project)
    if is_rooted(path) and (is_elsewhere or os.path.lexists(path)):
        repository = repository_at(db, settings, _folder_of(db, path))
    place = place_of(path, repository)
    is_folder = os.path.isdir(path) or target.endswith("/")
    name, ours = posixpath.basename(place), repository.sessions
    by_shell, is_complete = _through_shell(db, name, is_folder, ours)
    resolver, ending = PathResolver(repository), "/" + comparable(absolute(target, None)).lstrip("/")
    at_place, with_ending = [], []
    for each in (*_edits(db, name, is_folder, ours, reads), *by_shell):
        at, inside = resolver.resolve(each.path, each.checkout, each.project_path, each.is_ours)
        if inside and _covers(place, at, each.path):
            at_place.append(each._replace(place=at))
        elif f"/{comparable(each.path)}".endswith(ending):
            with_ending.append(each._replace(place=at))
    # With no project to go by, the end of a path is all there is.
    return at_place or (with_ending if repository.is_no_project else []), is_complete


def _edits(db: Database, name: str, is_folder: bool, ours: Condition, reads: bool) -> Iterator[Mention]:
    for session, index, time, path, folder, is_ours, cwd, *tops in sql.writes_like(db, name, is_folder, ours, reads):
        yield Mention(session, index, time, absolute(path, folder_of(folder, cwd)), is_ours, *tops)


def _through_shell(db: Database, name: str, is_folder: bool, ours: Condition) -> tuple[list[Mention], bool]:
    """The writes of the commands that name it, and whether all of the project's calls that do are structured."""
    found: list[Mention] = []
    is_complete, folded = True, name.casefold()
    phrase = " ".join(words_in(name))
    rows = sql.calls_naming(db, f'"{phrase}"', name if is_folder else None, ours)
    for body, packed, session, index, time, folder, cwd, is_ours in rows if phrase else ():
        if packed is None:
            is_complete = is_complete and not is_ours
        elif (details := details_of(packed, unpack(body))) and details.command and may_write(details.command):
            commands = commands_in(details.command, folder_of(folder, cwd))
            if any(folded in path.casefold() for command in commands for path in written_by(command)):
                for call in tool_calls(db, session, index, index + 1):
                    _, checkout, project_path, _ = call.workplace
                    found += (
                        Mention(session, index, time, it, is_ours, checkout, project_path) for it in Run(call).written
                    )
    return found, is_complete


def place_of(path: str, repository: Repository) -> str:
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
