"""The files of a project that is on this machine."""

import os
from collections import deque
from contextlib import suppress
from typing import NamedTuple

from vibemem.base.paths import is_link
from vibemem.history.git import git
from vibemem.reports.results import Source

MOST_WALKED = 50_000
_GIT_SECONDS = 20
_SUBMODULE_MODE = b"160000"
_NOT_OURS = {"node_modules", "bower_components", "vendor", "venv", "site-packages", "Pods", "__pycache__"}
_BUILT = {"build", "dist", "target"}
_WALKED = "these are the files on disk, less hidden, dependency and build folders."


class Listing(NamedTuple):
    paths: list[str]
    source: Source
    notices: list[str]


def files_in(top: str) -> Listing:
    if not os.path.exists(os.path.join(top, ".git")):
        return _walk(top, "This is not a git repository")
    if tracked := _tracked(top):
        return Listing(tracked, "git", [])
    return _walk(top, "Git could not list the files" if tracked is None else "Git tracks no file here yet")


def _tracked(top: str) -> list[str] | None:
    """Without submodules, which are projects of their own."""
    if (answer := git(top, "ls-files", "--stage", "-z", timeout=_GIT_SECONDS)) is None:
        return None
    entries = (entry for entry in answer.split(b"\0") if entry and not entry.startswith(_SUBMODULE_MODE))
    return [os.fsdecode(entry.partition(b"\t")[2]) for entry in entries]


def _walk(top: str, reason: str) -> Listing:
    """Level by level, so that the limit costs the deepest files rather than whole folders. No link is followed."""
    paths: list[str] = []
    notices = [f"{reason}, so {_WALKED}"]
    waiting, seen = deque([""]), 0
    while waiting:
        folder = waiting.popleft()
        with suppress(OSError), os.scandir(os.path.join(top, folder)) as entries:
            for entry in entries:
                if (seen := seen + 1) > MOST_WALKED:
                    return Listing(paths, "walk", [*notices, f"Only the {MOST_WALKED:,} nearest the top were seen."])
                if entry.name.startswith("."):
                    continue
                if not entry.is_dir():
                    paths.append(folder + entry.name)
                elif entry.name not in _NOT_OURS | _BUILT and not is_link(entry.path):
                    waiting.append(f"{folder}{entry.name}/")
    return Listing(paths, "walk", notices)
