"""What is set up in each agent, for `install --status`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

from vibemem.setup.agents import Agent
from vibemem.setup.config_file import ConfigFile
from vibemem.setup.entries import Entry, Part
from vibemem.setup.launcher import Launcher

State: TypeAlias = Literal["on", "off", "outdated", "unreadable"]


@dataclass(frozen=True)
class AgentStatus:
    """The field names are those of the JSON output."""

    agent: str
    parts: dict[Part, State]
    """Those that the agent can have. One is outdated if `install` would now write it differently."""


def status_of(agent: Agent, launcher: Launcher) -> AgentStatus:
    parts: dict[Part, State] = {}
    for path, entries in agent.entries().items():
        for part in dict.fromkeys(entry.part for entry in entries):
            state = _state(path, [entry for entry in entries if entry.part == part], launcher)
            states = {state, parts.get(part, state)}  # a part may lie in two files
            parts[part] = state if len(states) == 1 else "unreadable" if "unreadable" in states else "outdated"
    return AgentStatus(agent.name, parts)


def _state(path: Path, entries: list[Entry], launcher: Launcher) -> State:
    try:
        file = ConfigFile(path)
        if file.edited(file.content, entries, launcher) == file.content:
            return "on"
        return "outdated" if any(entry.read(file.parse(file.content)) for entry in entries) else "off"
    except (OSError, ValueError):
        return "unreadable"
