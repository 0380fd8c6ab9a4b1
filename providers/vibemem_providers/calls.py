"""What a tool call did, in terms that are the same for every agent."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Category: TypeAlias = Literal["local", "web", "mcp", "unknown"]
"""Where a tool gets its result from: this machine, the web, an MCP server, or there is no telling."""
Outcome: TypeAlias = Literal["ok", "failed", "cancelled", "denied", "unknown"]
"""`failed` is an error of the tool's, or an exit status other than 0. A command that is still running is `unknown`."""


@dataclass(frozen=True, slots=True)
class Edit:
    """A change to one file. On a call it is what was asked for, and on a result what the agent recorded of it.

    The change is given as `content`, as `old` and `new`, or as `diff`. With none, only the path is known.
    """

    path: str
    """Absolute, or relative to the message's folder."""
    content: str | None = None
    """The whole file afterwards."""
    old: str | None = None
    new: str | None = None
    everywhere: bool = False
    """`new` takes the place of every `old`, rather than of the only one."""
    diff: str | None = None
    """The hunks of a unified diff, without the file's header. An `@@` line may lack its numbers."""
    original: str | None = None
    """The whole file before."""
    as_left: bool = False
    """`original` is left out because it is just what this session's previous edit of the file made."""
    created: bool = False
    """The file is known not to have been there."""
    deleted: bool = False
    moved_to: str | None = None
    tabs_as_spaces: bool = False
    """`diff` may show a leading tab as two spaces. Its numbers are right, and the call has the exact text."""


@dataclass(frozen=True, slots=True)
class WholeFile:
    """A result's text shows all of a file. This says how to take it out, so that it need not be stored twice."""

    path: str
    """Empty if it is only known as the one file that the call reads."""
    head: int = 0
    foot: int = 0
    """How many lines before and after the file's are the tool's own."""
    gutter: str = ""
    """If the lines are numbered, what ends the number, such as a tab."""
    final_newline: bool | None = None
    """Whether the file ends with a line break that the text does not show. None if the record does not say."""
    crlf: bool = False
    """Its lines end with a carriage return too. vibemem sets this, since a stored text has none."""


@dataclass(frozen=True, slots=True)
class Task:
    """An item of the agent's to-do list."""

    text: str | None = None
    status: Literal["pending", "in_progress", "completed", "cancelled"] | None = None
    id: str | None = None
