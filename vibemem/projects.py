"""Which project a folder belongs to. Recorded paths may come from any operating system."""

import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

_DRIVE = r"(?:/mnt/([a-z])|/?([a-zA-Z]):)(?=/|$)"
_NESTED_WORKTREE = r"(.+?)[/\\]\.(?:(?:claude|gemini)[/\\])?worktrees[/\\][^/\\]+"


class Place(NamedTuple):
    checkout: str
    """The top of the working tree."""
    project_path: str
    """The main working tree of the same repository."""


def project_name(path: str | None) -> str | None:
    return (re.split(r"[/\\]", path.rstrip("/\\"))[-1] or path) if path else None


@lru_cache(maxsize=4096)
def comparable(path: str) -> str:
    r"""One spelling for `C:\x`, `c:/x/` and `/mnt/c/x`."""
    path = path.replace("\\", "/").rstrip("/")
    if drive := re.match(_DRIVE, path):
        return f"{drive[1] or drive[2]}:{path[drive.end() :]}".lower()
    return path


def is_within(path: str, folder: str) -> bool:
    return f"{comparable(path)}/".startswith(f"{comparable(folder)}/")


def locate(folder: str) -> Place:
    """Ask the file system where it can tell, since the folder may be gone or on another machine."""
    if os.path.isabs(folder) and os.path.isdir(folder):
        top, home = folder, os.path.expanduser("~")
        # A repository of dotfiles in the home folder is not the project of everything below it.
        while top != home and top != os.path.dirname(top):
            if os.path.exists(os.path.join(top, ".git")):
                return Place(top, _main_tree(top))
            top = os.path.dirname(top)
    if nested := re.match(_NESTED_WORKTREE, folder):
        return Place(nested[0], nested[1])
    return Place(folder, folder)


def _main_tree(checkout: str) -> str:
    try:
        with open(os.path.join(checkout, ".git"), encoding="utf-8", errors="replace") as link:
            git_folder = os.path.normpath(os.path.join(checkout, link.readline(4096).removeprefix("gitdir:").strip()))
    except OSError:
        return checkout
    common, marker = os.path.split(os.path.dirname(git_folder))
    if marker != "worktrees":
        return checkout  # a submodule is a project of its own
    return os.path.dirname(common) if os.path.basename(common) in (".git", ".bare") else common.removesuffix(".git")


def matches(rules: Sequence[str], *folders: str | None) -> bool:
    """Whether a rule names one of `folders`: by a path at or above it, or by its name. Either may be a glob."""
    return any(_rule_matches(rule, folder) for rule in rules for folder in folders if folder)


def _rule_matches(rule: str, folder: str) -> bool:
    rule = os.path.expanduser(rule)
    if "/" in rule or "\\" in rule:
        return is_within(folder, rule) or fnmatchcase(f"{comparable(folder)}/", f"{comparable(rule)}/*")
    name = (project_name(folder) or "").casefold()
    return name == rule.casefold() or fnmatchcase(name, rule.casefold())
