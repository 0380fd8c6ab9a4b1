"""One program's part in a command line."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from vibemem.projects import absolute, is_rooted

UNKNOWN = "\0"
"""It stands in a word before each part whose value the line does not give, such as `$NAME` or `*`."""


class Position(NamedTuple):
    """What the rest of the line makes of a command."""

    needs: "tuple[Command, ...]" = ()
    """It runs only if these succeeded."""
    conditional: bool = False
    """Even then it may not run."""
    proven: bool = True
    """If the line succeeded, so did it."""
    blamable: bool = True
    """If the line failed, it may be why."""
    captured: bool = False
    """What it prints goes to a file or a variable."""
    detached: bool = False
    """The line does not wait for it."""


@dataclass(eq=False)
class Command:
    words: Sequence[str]
    """The program and its arguments, unquoted."""
    launcher: Sequence[str]
    """What stood before them: variables, and wrappers such as `sudo` or `uv run`."""
    source: str
    """All of those as they were typed."""
    folder: str
    position: Position
    redirects: Sequence[str] = ()
    """The files that its output goes to."""
    stdin: str | None = None
    """Its here-document."""
    output: tuple[str, bool] | None = None
    """The one of those files that takes its standard output, and whether that is appended."""
    piped_from: "Command | None" = None
    piped_to: "list[Command]" = field(default_factory=list)

    @cached_property
    def program(self) -> str:
        return program_name(self.words[0]) if self.words else ""


def program_name(word: str) -> str:
    """The same for `/usr/bin/python3.12` and `python.exe`."""
    name = re.split(r"[/\\]", word)[-1].removesuffix(".exe")
    return re.sub(r"^(python|pip)[\d.]+$", r"\1", name)


def is_known(word: str) -> bool:
    return UNKNOWN not in word


def path_in(folder: str, word: str = ".") -> str:
    return absolute(word, folder) if is_known(word) and (is_known(folder) or is_rooted(word)) else UNKNOWN


def split_options(words: Sequence[str], valued: Collection[str] = ()) -> tuple[list[tuple[str, str]], list[str]]:
    """The options with their values, and the operands. Only those in `valued` take the next word."""
    options: list[tuple[str, str]] = []
    operands: list[str] = []
    rest = iter(words)
    for word in rest:
        if word == "--":
            operands += rest
        elif word in valued:
            options.append((word, next(rest, "")))
        elif word.startswith("-") and word != "-":
            name, _, value = word.partition("=")
            options.append((name, value))
        else:
            operands.append(word)
    return options, operands
