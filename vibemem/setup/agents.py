"""The agents that `install` can set up, and the entries that each one's files get."""

import os
from dataclasses import dataclass
from pathlib import Path

from vibemem.agents.roots import this_machine
from vibemem.base import programs
from vibemem.base.paths import absolute
from vibemem.setup.entries import Entry, Hook, Part, Server, Switch
from vibemem_providers import Setup
from vibemem_providers.registry import installed


@dataclass(frozen=True)
class Agent:
    name: str
    label: str
    setup: Setup

    @property
    def is_here(self) -> bool:
        setup = self.setup
        return os.path.isdir(setup.folder) or os.path.exists(setup.mcp.file) or bool(programs.find(setup.program))

    @property
    def hooks_file(self) -> Path | None:
        return absolute(self.setup.hooks.file) if self.setup.hooks else None

    def can_have(self, part: Part) -> bool:
        return any(entry.part == part for entries in self.entries().values() for entry in entries)

    def entries(self) -> dict[Path, list[Entry]]:
        by_file: dict[Path, list[Entry]] = {absolute(self.setup.mcp.file): [Server(self.setup.mcp)]}
        if hooks := self.setup.hooks:
            events = {"start": hooks.start, "end": hooks.end, "prompt": hooks.prompt}
            by_file.setdefault(absolute(hooks.file), []).extend(
                Hook(hooks, event, moment, self.name) for moment, event in events.items() if event
            )
        if memory := self.setup.memory:
            file = absolute(memory.file)
            by_file.setdefault(file, []).append(Switch(file, memory.switch))
            if memory.former_switch:
                by_file[file].append(Switch(file, memory.former_switch, only_if_set=True))
        return by_file


def known_agents() -> dict[str, Agent]:
    """With their files where the environment puts them now."""
    machine = this_machine()
    return {
        name: Agent(name, provider.label, setup)
        for name, provider in installed().providers.items()
        if (setup := provider.setup(machine))
    }
