"""Antigravity: its CLI and its editor each keep a log of steps in every conversation's folder below `brain/`."""

import os
from collections.abc import Iterator, Sequence

from vibemem_providers.editors import first_present, from_history
from vibemem_providers.integration import Identity, McpEntry, Setup
from vibemem_providers.model import Event, Json, Launch, Machine, Problem, Provider, Source

_CLI = "antigravity-cli"


class Antigravity(Provider):
    name = "antigravity"
    label = "Antigravity"
    identity = Identity(other_variables=("ANTIGRAVITY_AGENT",), outer=2)

    def roots(self, machine: Machine) -> list[str]:
        homes = filter(None, (machine.home, machine.windows_home))
        return [os.path.join(home, ".gemini", it) for home in homes for it in (_CLI, "antigravity", "antigravity-ide")]

    def discover(self, roots: Sequence[str], memo: Json) -> Iterator[Source | Problem]:
        from vibemem_providers.antigravity.discovery import discover

        return discover(roots, memo)

    def read(self, source: Source, checkpoint: Json | None) -> Iterator[Event]:
        from vibemem_providers.antigravity.steps import read_steps

        return read_steps(source)

    def side_files(self, source: Source) -> list[str]:
        stores = (os.path.join("conversations", source.key + suffix) for suffix in (".db", ".pb"))
        return [os.path.join(source.root, path) for path in (os.path.join("brain", source.key), *stores)]

    def resume(self, session: str, path: str) -> Launch:
        return Launch(("agy", "--conversation", session)) if _CLI in path else from_history(self.name, self.label)

    def start(self, prompt: str, machine: Machine) -> Launch:
        return Launch(("agy", "--prompt-interactive", prompt))

    def setup(self, machine: Machine) -> Setup:
        mcp = McpEntry(os.path.join(machine.home, ".gemini", "config", "mcp_config.json"))
        return Setup(first_present(self, machine), "agy", mcp)
