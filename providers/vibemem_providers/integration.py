"""What an adapter may declare of its agent besides the transcripts. Data only: vibemem does the work."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

Colour: TypeAlias = Literal["yellow", "green", "blue", "magenta"]

RECALLED = "Recalled by vibemem for this prompt:"
"""It leads the prompt hook's text where the transcript would not tell that from a briefing, or from the prompt."""


class Identity(NamedTuple):
    """How vibemem can tell that this agent is calling it, and from which session."""

    session_variable: str | None = None
    """It holds the session's native id, in the commands and servers that the agent starts."""
    other_variables: tuple[str, ...] = ()
    """Any of them shows that the agent started this process."""
    workspace_variable: str | None = None
    """It lists the open folders, with commas between, for a server that is started in the home folder."""
    outer: int = 0
    """Variables are inherited, so of several agents the lowest is the caller. Raise it if others often run in it."""
    keeps_servers: bool = False
    """Its MCP servers outlive a session, so their `session_variable` may be an earlier one's."""


class McpEntry(NamedTuple):
    """Where and how the agent's settings list an MCP server."""

    file: str
    """TOML if it ends in `.toml`, and otherwise JSON, which may have comments."""
    table: str = "mcpServers"
    defaults: Mapping[str, Any] = {}
    """The fields that a new entry needs besides the command."""
    env_key: str = "env"
    has_args: bool = True
    """Otherwise `command` is the list of all the words."""
    other_table: tuple[str, ...] = ()
    """The keys that lead to a second table of servers. An entry that is already there stays there."""


class Hooks(NamedTuple):
    """Where and how the agent's settings list, under `hooks`, the commands to run as a session starts and ends."""

    file: str
    start: str | None = "SessionStart"
    end: str = "SessionEnd"
    former_start: str | None = None
    """The event that an earlier release used. `install` moves the hook from there."""
    command_key: str = "command"
    grouped: bool = True
    """An event lists groups of hooks. Otherwise it lists hooks, and the file has a version."""
    advice: str | None = None
    """What the person must do before a new hook runs."""
    shell_key: str | None = None
    """The field of a hook that asks for PowerShell, for an agent whose shell on Windows otherwise varies."""
    prompt: str | None = None
    """The event at each prompt, if its hook can add to what the model is given."""
    bare: bool = False
    """A hook has its command alone, and the file has no version."""
    records: bool = False
    """The agent writes a transcript only for its end hook, which therefore comes with the MCP server."""


class OwnMemory(NamedTuple):
    """Where the agent's settings switch on the notes that it keeps by itself."""

    file: str
    switch: tuple[str, ...]
    """The keys that lead to a value of true or false."""
    former_switch: tuple[str, ...] = ()
    """An earlier name, which still counts where it is set."""


class Setup(NamedTuple):
    """What `install` writes. The agent counts as present if its folder, its program or the MCP file is."""

    folder: str
    program: str
    mcp: McpEntry
    hooks: Hooks | None = None
    memory: OwnMemory | None = None


class SessionStart(NamedTuple):
    """What the agent told its start hook."""

    session: str | None
    """The native id."""
    folder: str | None
    wants_briefing: bool | None = True
    """None for once in this session, which vibemem then keeps track of."""
    at_prompt: bool = False
    """The hook runs at every prompt, so a run that briefs nobody indexes nothing either."""


class Prompt(NamedTuple):
    """What the agent told its prompt hook."""

    session: str | None
    """The native id."""
    folder: str | None
    text: str | None
    """None if no person sent it."""


class Remembered(NamedTuple):
    """One of the many notes in a memory file."""

    text: str
    kind: str
    folders: tuple[str, ...]
    """Where the work was done, the main one first. A note on no project has none."""


class MemoryFiles(ABC):
    """The Markdown notes that the agent keeps about each project, for `note import`."""

    @abstractmethod
    def folders_in(self, folder: Path) -> list[Path] | None:
        """The folders or files of notes below this one, which is then not read. None if it is not the agent's."""

    @abstractmethod
    def project_key(self, path: Path) -> str | None:
        """What the agent calls the project that this file is about. None if it is not one of its notes."""

    @abstractmethod
    def project_folder(self, path: Path, known: Iterable[str]) -> str | None:
        """That project's folder, if it is among those `known` or can be found on this machine."""

    def split(self, path: Path, text: str) -> list[Remembered] | None:
        """The notes in one of its files. None if the file is a single note."""
        return None

    def shared_folder(self, folder: Path) -> Path | None:
        """Where the settings in the agent's `folder` have it keep the notes of all projects together."""
        return None


class Typed(NamedTuple):
    """What a line of a prompt history says."""

    text: str
    """Empty if it only worked the program. After a `!` it is a command."""
    folder: str | None = None
    is_cut: bool = False
    """A paste is no longer there."""
    name: str | None = None
    """A title that it gave the session."""


class PromptHistory:
    """A file in each root with a line of JSON for everything typed, which outlasts the transcripts.

    The `key` of a transcript's source should be the session's native id. Its lines are then passed over at no cost.
    """

    file = "history.jsonl"
    session_field: str
    time_field: str
    text_field: str
    shell_tool: str
    """What the agent's transcripts call a command that the person typed."""

    def typed(self, line: dict[str, Any], root: str) -> Typed:
        return Typed(line[self.text_field].strip())

    def side_files(self, line: dict[str, Any], root: str) -> list[str]:
        """Those that hold a part of its text."""
        return []
