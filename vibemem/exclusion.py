"""What the `exclude` setting covers. Where a rule can be read in two ways, it covers both."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple
from urllib.parse import unquote

from vibemem.base.errors import ConfigError
from vibemem.base.paths import is_link
from vibemem.projects import comparable, is_within, locate, remote_name
from vibemem_providers.registry import installed

_HOME_VARIABLE = re.compile(r"^(?:\$HOME|\$\{HOME\}|%USERPROFILE%|\$env:USERPROFILE)(?=[/\\]|$)", re.I)
_VARIABLE = re.compile(r"(?:^|[/\\])(\$\{?[A-Za-z_]\w*|%\w+%)")
_USUAL_HOME = re.compile(r"(?:(?:[a-z]:|/var|/usr|/export)?/(?:home|users)/[^/]+|/root)(?=/|$)")
_ADDRESS = re.compile(r"(?!file:)[\w+]{2,}://|[\w.-]+@[\w.-]+:")


class Exclusions(NamedTuple):
    """The rules, worked out into globs in lower case. Each covers all that lies below what it matches."""

    home: str = ""
    paths: tuple[str, ...] = ()
    """From the root."""
    in_home: tuple[str, ...] = ()
    """From the home folder, which has another path on each machine."""
    anywhere: tuple[str, ...] = ()
    """Names, relative paths and git remotes, at any depth."""
    clones: tuple[str, ...] = ()
    """The remotes of the repositories that rules name, which other machines may keep anywhere."""
    sessions: tuple[str, ...] = ()
    """The starts of ids, for what has no folder to be named by."""

    def __bool__(self) -> bool:
        return bool(self.paths or self.in_home or self.anywhere)

    def names(self, session: str) -> bool:
        return any(fnmatchcase(session.casefold(), f"{start}*") for start in self.sessions)

    def covers(self, *folders: str | None, remote: str | None = None, foreign: bool = False) -> bool:
        """Whether a project is left out. `foreign` says that another machine recorded it."""
        if remote and (self._covers_remote(remote) or (foreign and remote in self.clones)):
            return True
        return any(self._covers_folder(_folded(folder), foreign) for folder in folders if folder)

    def below(self, folder: str, is_repository: bool) -> "Exclusions":
        """The rules that name a path inside that folder.

        In a repository, a bare name may be any of its own folders. Any other may hold projects, as `~/code` does.
        """
        top = _folded(folder)
        below_home = _below_home(top, self.home)
        in_home = () if below_home is None else _leading_through(self.in_home, below_home)
        held = () if is_repository else (glob.escape(top) + name for name in self.anywhere)
        paths = (*_leading_through(self.paths, top), *held)
        return Exclusions(self.home, paths, in_home, self.anywhere * (below_home == ""))

    def _covers_remote(self, remote: str) -> bool:
        """A bare name is the repository's and not its owner's, which all of a person's repositories may share."""
        addresses = [pattern for pattern in self.anywhere if pattern.count("/") > 1]
        return _has_part(addresses, f"/{remote}") or _has_start(self.anywhere, "/" + remote.rpartition("/")[2])

    def _covers_folder(self, folder: str, foreign: bool) -> bool:
        below_home = _below_home(folder, self.home)
        if _has_start(self.paths, folder) or _has_part(self.anywhere, folder if below_home is None else below_home):
            return True
        if below_home is None:
            return foreign and _has_part(self.in_home, folder)  # its home folder could be anywhere
        return _has_start(self.in_home, below_home) or (foreign and _has_start(self.anywhere, folder))


def parse(rules: Iterable[str]) -> Exclusions:
    """It looks at the disk, to follow links. Raises ConfigError for a rule that cannot mean what was typed."""
    home = os.path.expanduser("~")
    paths, anywhere, sessions = [], [], []
    clones: list[str | None] = []
    for rule in (reading for typed in rules for reading in _readings(typed)):
        if _ADDRESS.match(rule):
            anywhere.append(f"/{remote_name(rule)}")
        elif re.match(r"[/\\]|[a-zA-Z]:", rule):
            named = _named_by(rule)
            paths += [rule, os.path.realpath(rule), *map(os.path.realpath, filter(is_link, named))]
            clones += (locate(it).remote for it in (rule, *named) if os.path.exists(os.path.join(it, ".git")))
        else:
            sessions += _ids_meant_by(rule.casefold())
            anywhere.append("/" + re.sub(r"^(?:\.\.?[/\\]|\*\*/)+", "", rule))
            if is_link(link := os.path.join(home, rule).rstrip("/\\")):
                paths.append(os.path.realpath(link))
    if not (paths or anywhere):
        return Exclusions()
    home, globs = _folded(home), _globs(paths)
    in_home = [path.removeprefix(home) for path in globs if is_within(path, home)]
    remotes = tuple(sorted(set(filter(None, clones))))
    return Exclusions(home, globs, _globs(in_home), _globs(anywhere), remotes, tuple(sorted(sessions)))


def _ids_meant_by(rule: str) -> list[str]:
    """A chat service's name is enough. An agent's is not, since a project may have it too."""
    services = (each for each in installed().providers.values() if each.chat_url)
    return [rule] if ":" in rule else [f"{it.name}:" for it in services if rule in (it.name, it.label.casefold())]


def _readings(typed: str) -> Iterator[str]:
    if re.search(r"[\x00-\x1f]", typed.strip()):
        raise _unusable(typed, "In double quotes TOML reads a backslash as an escape. Put the rule in single quotes.")
    if re.search(r"\{.*,.*\}", typed):
        raise _unusable(typed, "Braces are not expanded. Give each folder a rule of its own.")
    parts = typed, *typed.split(","), " ".join(typed.split())
    for rule in filter(None, {part.strip().strip("\"'") for part in parts}):
        rule = _HOME_VARIABLE.sub("~", unquote(rule[7:]) if rule.startswith("file://") else rule.replace("\\ ", " "))
        rule = os.path.expandvars(rule)
        if variable := _VARIABLE.search(rule):
            raise _unusable(typed, f"{variable[1]} is not set wherever vibemem runs. Write the path out.")
        rule = os.path.expanduser(rule.replace("\\", "/") if rule.startswith("~") else rule)
        if rule == "." or rule.startswith("~"):
            raise _unusable(typed, "It names no folder. Write the path out.")
        yield rule


def _unusable(rule: str, advice: str) -> ConfigError:
    return ConfigError(f"The `exclude` rule {rule!r} in the config cannot be used. {advice}")


def _named_by(rule: str) -> list[str]:
    return glob.glob(rule.rstrip("/\\"))


def _globs(rules: Iterable[str]) -> tuple[str, ...]:
    """`x/*` covers `x` too: a session that ran there has read what is below. Brackets may be part of a name."""
    folded = {re.sub(r"(?:/\*+)+$", "", _folded(rule)) for rule in rules}
    return tuple(sorted(folded | {rule.replace("[", "[[]") for rule in folded if "[[]" not in rule}))


def _folded(path: str) -> str:
    return re.sub(r"(?<=.)/\.?(?=/)", "", comparable(path)).casefold()


def _below_home(path: str, home: str) -> str | None:
    if home and is_within(path, home):
        return path[len(home) :]
    return path[usual.end() :] if (usual := _USUAL_HOME.match(path)) else None


def _leading_through(globs: Iterable[str], folder: str) -> tuple[str, ...]:
    return tuple(pattern for pattern in globs if all(map(fnmatchcase, folder.split("/"), pattern.split("/"))))


def _has_start(globs: Iterable[str], path: str) -> bool:
    return any(fnmatchcase(f"{path}/", f"{pattern}/*") for pattern in globs)


def _has_part(globs: Iterable[str], path: str) -> bool:
    return _has_start((f"*{pattern}" for pattern in globs), path)
