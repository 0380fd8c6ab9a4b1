"""Programs that only start another."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from vibemem.shell.command import program_name


class _Wrapper(NamedTuple):
    valued: tuple[str, ...] = ()
    """Its options that take a value."""
    operands: int = 0
    """How many words of its own follow those."""
    until: tuple[str, ...] = ()
    """Or else its own words end with one of these."""


_CHANGES_FOLDER = ("-C", "--chdir", "--directory", "--cd")
_PLAIN = _Wrapper()
_PYTHON_RUNNER = _Wrapper(("--with", "--from", "--python", "-p", "--extra", "--group", "--project", "--directory"))
_TIMEOUT = _Wrapper(("-s", "-k"), operands=1)
_WRAPPERS = {
    **dict.fromkeys(("builtin", "caffeinate", "command", "exec", "nohup", "stdbuf", "time", "xvfb-run"), _PLAIN),
    **dict.fromkeys(("bundle exec", "pdm run", "pipenv run", "pipx run", "pnpm exec", "poetry run"), _PLAIN),
    **dict.fromkeys(("bunx", "npx", "python -m", "rtk", "rtk proxy"), _PLAIN),
    **dict.fromkeys(("doppler run", "mise exec", "mise x", "op run"), _Wrapper(until=("--",))),
    **dict.fromkeys(("gtimeout", "timeout"), _TIMEOUT),
    **dict.fromkeys(("uv run", "uvx"), _PYTHON_RUNNER),
    "direnv exec": _Wrapper(operands=1),
    "env": _Wrapper(("-u", "-C", "--chdir")),
    "flock": _Wrapper(("-w",), operands=1),
    "nice": _Wrapper(("-n",)),
    "nix develop": _Wrapper(until=("-c", "--command")),
    "sudo": _Wrapper(("-u", "-g")),
}
_ASSIGNMENT = re.compile(r"\w+=")


def unwrap(words: Sequence[str]) -> tuple[int, str]:
    """Where the program that does the work stands, and the folder that a wrapper moves it to."""
    start, folder = 0, "."
    while start < len(words):
        if _ASSIGNMENT.match(words[start]):
            start += 1
        elif (end := _end_of_wrapper(words, start)) and end < len(words):
            folder = next((words[at + 1] for at in range(start, end - 1) if words[at] in _CHANGES_FOLDER), folder)
            start = end
        else:
            break
    return start, folder


def _end_of_wrapper(words: Sequence[str], start: int) -> int | None:
    name = program_name(words[start])
    both = " ".join((name, *words[start + 1 : start + 2]))
    wrapper = _WRAPPERS.get(both) or _WRAPPERS.get(name)
    if not wrapper or both in ("command -v", "command -V"):
        return None
    at = start + (2 if both in _WRAPPERS else 1)
    if wrapper.until:
        return next((end + 1 for end in range(at, len(words)) if words[end] in wrapper.until), None)
    while at < len(words) and words[at].startswith("-"):
        at += 2 if words[at] in wrapper.valued else 1
    return at + wrapper.operands
