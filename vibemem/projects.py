"""Which project a folder belongs to. Recorded paths may come from any operating system.

A project is its git remote where it has one, and otherwise its real path. It is never its name alone.
"""

import os
import posixpath
import re
import sys
import unicodedata
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from typing import NamedTuple

from vibemem.text.clean import clean
from vibemem_providers.registry import installed

if sys.platform == "darwin":
    import fcntl

ALL = "*"
"""In place of a project's name: every project."""

_LONGEST_PATH = 1024  # on macOS
_ROOTED = re.compile(r"[/\\~]|[a-zA-Z]:[/\\]")
_DRIVE = re.compile(r"(?:/mnt/([a-z])|/?([a-zA-Z]):)(?=/|$)")
_WINDOWS_PREFIX = re.compile(r"^//[?.]/(?=[a-z]:)|^//(?:\?/UNC/)?wsl(?:\.localhost|\$)/[^/]+|(?<=^//)\?/UNC/", re.I)
_REMOTE = re.compile(r'\[remote "(.*)"\][^\[]*?\n\s*url\s*=\s*"?([^"\n]+)')


class Place(NamedTuple):
    checkout: str
    """The top of the working tree, spelt as the folder was, since the paths of its files will be."""
    project_path: str
    """The real path of the main working tree of the same repository."""
    remote: str | None = None

    @property
    def is_worktree(self) -> bool:
        return real_path(self.checkout) != self.project_path


def project_name(path: str | None) -> str | None:
    return (re.split(r"[/\\]", path.rstrip("/\\"))[-1] or path) if path else None


@lru_cache(maxsize=4096)
def comparable(path: str) -> str:
    r"""One spelling for `C:\x`, `c:/x/`, `\\?\C:\x` and `/mnt/c/x`, and for `/x` and `\\wsl.localhost\Ubuntu\x`."""
    path = _WINDOWS_PREFIX.sub("", unicodedata.normalize("NFC", path).replace("\\", "/")).rstrip("/")
    if drive := _DRIVE.match(path):
        return f"{drive[1] or drive[2]}:{path[drive.end() :]}".lower()
    return path


def same(path: str, remote: str | None, other_path: str, other_remote: str | None) -> bool:
    """Whether two records are of one project. A repository may have had no remote yet when one was made."""
    return remote == other_remote if remote and other_remote else comparable(path) == comparable(other_path)


def is_within(path: str, folder: str) -> bool:
    return f"{comparable(path)}/".startswith(f"{comparable(folder)}/")


def is_rooted(path: str) -> bool:
    return bool(_ROOTED.match(path))


def is_local(path: str) -> bool:
    """Whether it is whole as a path of this system. Windows would put its current drive before `/home/dev`."""
    return os.path.isabs(path) and (os.name != "nt" or bool(os.path.splitdrive(path)[0]))


def absolute(path: str, cwd: str | None) -> str:
    """With forward slashes and no `..`. A path stays relative only if the folder is not known."""
    whole = path if is_rooted(path) or not cwd else f"{cwd}/{path}"
    return posixpath.normpath(whole.replace("\\", "/"))


def as_typed(folder: str) -> str:
    """A folder from the root. On Windows, `/home/dev` is another machine's unless the current drive has it."""
    folder = os.path.expanduser(folder)
    is_foreign = folder.startswith("/") and not is_local(folder) and not os.path.exists(folder)
    return folder if is_foreign else os.path.abspath(folder)


def place_in(path: str, *folders: str | None) -> str | None:
    """The rest of an `absolute` path below the first of `folders` that holds it, spelt as it is in the path."""
    for folder in folders:
        if folder and is_within(path, folder):
            depth = comparable(path).count("/") - comparable(folder).count("/")
            return "/".join(path.split("/")[-depth:]) if depth else ""
    return None


def is_outside_projects(folder: str) -> bool:
    """The home folder and those above it are where a program starts that has no project open."""
    return is_within(real_path(os.path.expanduser("~")), real_path(folder))


def locate(folder: str) -> Place:
    """Ask the file system where it can tell, since the folder may be gone or on another machine."""
    real = real_path(folder)
    if is_local(real) and os.path.isdir(real) and (top := _top_of_repository(real)):
        spelt = os.path.normpath(os.path.join(folder, os.path.relpath(top, real)))
        return Place(spelt if real_path(spelt) == top else top, real_path(_main_tree(top)), _remote(top))
    if nested := _nested_worktree().match(folder):
        return Place(nested[0], real_path(nested[1]), _remote(nested[1]) if is_local(folder) else None)
    return Place(folder, real)


def is_tracked(folder: str, name: str) -> bool:
    """Whether the repository around `folder` has a file of that name. Names that start with a dot come early."""
    top = _top_of_repository(real_path(folder))
    return top is not None and f"{name}\0" in _read(os.path.join(_git_folder(top), "index"))


def remote_name(address: str) -> str:
    """One spelling for HTTPS and SSH, with no password: `github.com/owner/name`."""
    address = re.sub(r"^(?:[\w+]+://)?(?:[^/]*@)?", "", address.strip())
    return clean(re.sub(r":(?:\d+/|/)?", "/", address, count=1).rstrip("/").removesuffix(".git").lower())


def matches(rules: Sequence[str], *folders: str | None) -> bool:
    """Whether a rule names one of `folders`: by a path at or above it, or by its name. Either may be a glob."""
    return any(_rule_matches(rule, folder) for rule in rules for folder in folders if folder)


def _rule_matches(rule: str, folder: str) -> bool:
    rule = os.path.expanduser(rule)
    if "/" in rule or "\\" in rule:
        return is_within(folder, rule) or fnmatchcase(f"{comparable(folder)}/", f"{comparable(rule)}/*")
    name = (project_name(folder) or "").casefold()
    return name == rule.casefold() or fnmatchcase(name, rule.casefold())


@cache
def _nested_worktree() -> re.Pattern[str]:
    """A worktree that lies within its repository, where people or an agent keep them."""
    folders = [".worktrees", *filter(None, (provider.worktrees for provider in installed().providers.values()))]
    any_of = "|".join(re.escape(folder).replace("/", r"[/\\]") for folder in folders)
    return re.compile(rf"(.+?)[/\\](?:{any_of})[/\\][^/\\]+")


def real_path(path: str) -> str:
    with suppress(ValueError):  # a NUL
        if is_local(path):
            return _in_its_own_case(os.path.realpath(path))
    return path


def _in_its_own_case(folder: str) -> str:
    """macOS takes `~/code` for `~/Code`, and only on Windows does `realpath` set that right."""
    if sys.platform == "darwin":
        with suppress(OSError), ExitStack() as stack:
            stack.callback(os.close, handle := os.open(folder, os.O_RDONLY | os.O_DIRECTORY))
            own = os.fsdecode(fcntl.fcntl(handle, fcntl.F_GETPATH, bytes(_LONGEST_PATH)).partition(b"\0")[0])
            if comparable(own).casefold() == comparable(folder).casefold():  # and not by way of its volume
                return own
    return folder


def _top_of_repository(folder: str) -> str | None:
    # A repository of dotfiles in the home folder is not the project of everything below it.
    home = real_path(os.path.expanduser("~"))
    while folder != home and folder != os.path.dirname(folder):
        if os.path.exists(os.path.join(folder, ".git")):
            return folder
        folder = os.path.dirname(folder)
    return None


def _git_folder(checkout: str) -> str:
    """In a worktree or a submodule, `.git` is a file that names it."""
    link = _read(os.path.join(checkout, ".git")).removeprefix("gitdir:").strip()
    return os.path.normpath(os.path.join(checkout, link or ".git"))


def _main_tree(checkout: str) -> str:
    common, marker = os.path.split(os.path.dirname(git_folder := _git_folder(checkout)))
    if marker != "worktrees" or os.path.basename(git_folder) == ".git":
        return checkout  # a submodule is a project of its own
    return os.path.dirname(common) if os.path.basename(common) in (".git", ".bare") else common.removesuffix(".git")


def _remote(checkout: str) -> str | None:
    """`origin`, or failing that the first."""
    git_folder = _git_folder(checkout)
    common = os.path.join(git_folder, _read(os.path.join(git_folder, "commondir")).strip())
    remotes = dict(_REMOTE.findall(_read(os.path.join(common, "config"))))
    address = remotes.get("origin") or next(iter(remotes.values()), "")
    return remote_name(real_path(os.path.join(checkout, address)) if address.startswith(".") else address) or None


def _read(path: str) -> str:
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, encoding="utf-8", errors="replace") as file:
                return file.read(1 << 20)
    return ""
