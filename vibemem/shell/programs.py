"""What well-known programs are for."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from vibemem.shell.command import Command, path_in


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_GLUE = _names(": [ cd echo exit export false popd printf pushd set sleep source . test true unset wait")
_FILE_TOOLS = _names("chmod cp ln mkdir mktemp mv rm rmdir tee touch")
_LOOKS = _names(
    """ag awk base64 basename bat cat cmp column comm command cut date df diff dirname du egrep env fd file find grep
    head hexdump id jq less ls lsof man more netstat nl od pgrep printenv ps pwd readlink realpath rg sed sort ss stat
    strings tail tr tree type uname uniq wc whereis which whoami xxd yq"""
)
_GIT_LOOKS = _names(
    """blame branch cat-file check-ignore config describe diff diff-tree for-each-ref grep log ls-files ls-remote
    ls-tree merge-base merge-tree reflog remote rev-list rev-parse shortlog show show-ref status"""
)
_FETCHING = _names("aria2c curl http https invoke-restmethod invoke-webrequest irm iwr links lynx w3m wget xh")
_FORGES = _names("gh glab")
_LOOPBACK = re.compile(r"(?:https?://)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(?:[:/]|$)")
_ASKING = _names("checks describe diff doc get help info inspect list logs ls ps show status version view")
_PURPOSES = {
    "test": re.compile(r"tests?|pytest|unittest|jest|vitest|rspec|phpunit|ctest|nextest|mocha|tox|nox|e2e|spec"),
    "lint": re.compile(r"lint|eslint|ruff|flake8|pylint|clippy|vet|mypy|pyright|typecheck|shellcheck|rubocop"),
    "format": re.compile(r"fmt|format|gofmt|goimports|prettier|black|isort|rustfmt"),
    "build": re.compile(r"build|compile|tsc"),
    "check": re.compile(r"check|ci|verify"),
}
TASK_RUNNERS = _names("bun gradle gradlew just make mise mvn npm pnpm rake task yarn")


class Git(NamedTuple):
    """A git command, less the options that stand before its verb."""

    verb: str
    arguments: Sequence[str]
    folder: str


def as_git(command: Command) -> Git | None:
    if command.program != "git":
        return None
    folder, words = command.folder, iter(command.words[1:])
    elsewhere = [word.partition("=")[2] for word in command.launcher if word.startswith("GIT_DIR=")]
    for word in words:
        name, _, value = word.partition("=")
        if not word.startswith("-"):
            return Git(word, list(words), path_in(folder, *elsewhere[-1:]).removesuffix("/.git"))
        if name in ("-C", "-c", "--git-dir", "--work-tree"):
            value = value or next(words, "")
            folder = path_in(folder, value) if name == "-C" else folder
            elsewhere += [value] * (name == "--git-dir")
    return None


def is_glue(command: Command) -> bool:
    """It holds a line together, and prints nothing but what the line says."""
    return not command.words or command.program in _GLUE


def is_chore(command: Command) -> bool:
    """It seldom fails, and then says so under its own name."""
    git = as_git(command)
    return is_glue(command) or command.program in _FILE_TOOLS or bool(git and git.verb in ("add", "init", "mv", "rm"))


def only_looks(command: Command) -> bool:
    """It shows files or a state. Its status is an answer, and what it prints is not about itself."""
    if git := as_git(command):
        return git.verb in _GIT_LOOKS or git.arguments[:1] in (["list"], ["show"], ["--help"])
    arguments = command.words[1:]
    if command.program == "xargs":
        return not _LOOKS.isdisjoint(arguments[:4])
    asks = not _ASKING.isdisjoint(arguments[:2]) or "--help" in arguments or "--version" in arguments
    return command.program in _LOOKS or (asks and not is_chore(command))


def fetches(command: Command) -> bool:
    """It reads pages, or what people wrote on a forge. A request to this machine alone is a test."""
    arguments = command.words[1:]
    if command.program in _FORGES:
        return not {"api", "diff", "list", "search", "view"}.isdisjoint(arguments[:2])
    remote = [word for word in arguments if word.startswith(("http:", "https:")) and not _LOOPBACK.match(word)]
    return command.program.lower() in _FETCHING and bool(remote or not any(map(_LOOPBACK.match, arguments)))


def does_work(command: Command) -> bool:
    return not is_chore(command) and not only_looks(command)


def purpose(command: Command) -> str | None:
    return next(iter(purposes(command)), None)


def purposes(command: Command) -> list[str]:
    """Of `test`, `lint`, `format`, `build` and `check`, those that the names of the program and of its task suggest."""
    if not does_work(command) or command.program in ("git", "gh") or command.words[:2] == ["npm", "ci"]:
        return []
    tasks = [word for word in command.words[1:3] if not word.startswith("-") and " " not in word]
    if tasks and tasks[0] != "run" and command.program not in TASK_RUNNERS:
        del tasks[1:]
    names = re.split(r"[\W_]+", " ".join((command.program, *(task.rpartition("/")[2][:100] for task in tasks))))
    return [what for what, pattern in _PURPOSES.items() if any(map(pattern.fullmatch, names))]
