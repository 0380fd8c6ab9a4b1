"""Crush: a database in each project, and one list of those projects."""

import os
from collections.abc import Iterator, Sequence

from vibemem_providers.integration import McpEntry, Setup
from vibemem_providers.model import Event, Json, Launch, Machine, Problem, Provider, Source


class Crush(Provider):
    name = "crush"
    label = "Crush"
    name_is_a_word = True
    variables = ("CRUSH_GLOBAL_DATA", "XDG_DATA_HOME", "LOCALAPPDATA")

    def roots(self, machine: Machine) -> list[str]:
        shared = os.path.join(".local", "share")
        if machine.platform == "win32":
            shared = machine.folder("LOCALAPPDATA", os.path.join("AppData", "Local"))
        return [machine.folder("CRUSH_GLOBAL_DATA", os.path.join(machine.folder("XDG_DATA_HOME", shared), "crush"))]

    def discover(self, roots: Sequence[str], memo: Json) -> Iterator[Source | Problem]:
        from vibemem_providers.crush.database import sessions_in

        return sessions_in(roots, memo)

    def read(self, source: Source, checkpoint: Json | None) -> Iterator[Event]:
        from vibemem_providers.crush.session import read_session

        return read_session(source)

    def resume(self, session: str, path: str) -> Launch:
        return Launch(("crush", "--session", session))

    def setup(self, machine: Machine) -> Setup:
        usual = os.path.join(machine.folder("XDG_CONFIG_HOME", ".config"), "crush")
        folder = machine.folder("CRUSH_GLOBAL_CONFIG", usual)
        return Setup(folder, "crush", McpEntry(os.path.join(folder, "crush.json"), "mcp", {"type": "stdio"}))
