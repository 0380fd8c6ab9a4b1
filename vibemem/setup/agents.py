"""The agents that `install` can set up, and the entries that each one's files get."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

from vibemem.agents.roots import this_machine
from vibemem.base import programs
from vibemem.base.paths import absolute
from vibemem.setup.entries import Entry, Hook, Server
from vibemem_providers import Setup
from vibemem_providers.registry import installed


@dataclass(frozen=True)
class Agent:
    name: str
    label: str
    setup: Setup

    @property
    def is_here(self) -> bool:
        folder, program, mcp, _ = self.setup
        return os.path.isdir(folder) or os.path.exists(mcp.file) or bool(programs.find(program))

    @property
    def hooks_file(self) -> Path | None:
        return absolute(self.setup.hooks.file) if self.setup.hooks else None

    def entries(self) -> dict[Path, list[Entry]]:
        by_file: dict[Path, list[Entry]] = {absolute(self.setup.mcp.file): [Server(self.setup.mcp)]}
        if hooks := self.setup.hooks:
            shell = hooks.windows_shell if sys.platform == "win32" else "sh"
            by_file.setdefault(absolute(hooks.file), []).extend(
                (
                    Hook(hooks, hooks.start, ("hook", "start", self.name), shell, hooks.former_start),
                    Hook(hooks, hooks.end, ("hook", "end", self.name), shell),
                )
            )
        return by_file


def known_agents() -> dict[str, Agent]:
    """With their files where the environment puts them now."""
    machine = this_machine()
    return {
        name: Agent(name, provider.label, setup)
        for name, provider in installed().providers.items()
        if (setup := provider.setup(machine))
    }
