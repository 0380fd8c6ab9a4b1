"""What is set up in each agent, for `install --status`."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from vibemem.setup.agents import Agent
from vibemem.setup.config_file import ConfigFile
from vibemem.setup.entries import Part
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
            own = [entry for entry in entries if entry.part == part]
            try:
                file = ConfigFile(path)
                if file.edited(file.content, own, launcher) == file.content:
                    parts[part] = "on"
                else:
                    parts[part] = "outdated" if any(entry.read(file.parse(file.content)) for entry in own) else "off"
            except (OSError, ValueError):
                parts[part] = "unreadable"
    return AgentStatus(agent.name, parts)
