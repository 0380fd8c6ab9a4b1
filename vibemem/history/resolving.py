"""Where in a repository the paths that sessions recorded lie. `why` and the map must agree on it."""

import posixpath
from functools import cache
from typing import NamedTuple

from vibemem.history.repository import Repository
from vibemem.projects import absolute, comparable, is_rooted, locate, place_in, same


class ResolvedPath(NamedTuple):
    place: str | None
    """In the repository if it is `inside`, and otherwise in the session's own project, if it is in that."""
    inside: bool


class PathResolver:
    """For one question: it remembers what it saw of the disk."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._located = cache(locate)
        self._resolve_folder = cache(self._work_out)

    def resolve(self, path: str, checkout: str | None, project_path: str | None, is_ours: bool) -> ResolvedPath:
        """`path` is `absolute`. The rest is of the session, which `is_ours` if it worked on the repository."""
        folder, name = posixpath.split(path)
        place, inside = self._resolve_folder(folder, checkout, project_path, is_ours)
        return ResolvedPath(None if place is None else posixpath.join(place, name), inside)

    def _work_out(self, folder: str, checkout: str | None, project_path: str | None, is_ours: bool) -> ResolvedPath:
        """A session can reach into a worktree, and into this repository from a neighbour."""
        repository = self._repository
        if not is_rooted(folder):
            return ResolvedPath(folder, is_ours and folder.partition("/")[0] != "..")
        tree, main_tree, remote = located = self._located(folder)
        own = (checkout, project_path) if is_ours else ()
        mains = filter(None, (*own, repository.project_path))
        if located.is_worktree and any(same(main_tree, remote, main, repository.remote) for main in mains):
            return ResolvedPath(place_in(folder, tree), True)
        if (place := place_in(folder, *own, repository.checkout, repository.project_path)) is not None:
            return ResolvedPath(place, True)
        return ResolvedPath(place_in(folder, checkout, project_path), False)


def folder_of(recorded: str | None, cwd: str | None) -> str:
    """Where a call ran. It is relative to the session's folder if only a name is known of that."""
    return absolute(recorded if recorded and recorded != cwd else ".", cwd if cwd and is_rooted(cwd) else None)


def ignores_case(path: str) -> bool:
    """It was recorded on Windows."""
    return comparable(path)[1:2] == ":"
