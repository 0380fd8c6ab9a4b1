"""Continue: its CLI and its extensions keep each session as one JSON file. Python has the package's plain name."""

import os
from collections.abc import Iterator, Sequence

from vibemem_providers.conflicts import is_named, original
from vibemem_providers.files import File, sources_by_key, walk
from vibemem_providers.integration import McpEntry, Setup
from vibemem_providers.model import Event, Json, Launch, Machine, Problem, Provider, Source


class Continue(Provider):
    name = "continue"
    label = "Continue"
    name_is_a_word = True
    variables = ("CONTINUE_GLOBAL_DIR",)

    def roots(self, machine: Machine) -> list[str]:
        own = machine.folder("CONTINUE_GLOBAL_DIR", ".continue")
        return [own, os.path.join(machine.windows_home, ".continue")] if machine.windows_home else [own]

    def discover(self, roots: Sequence[str], memo: Json) -> Iterator[Source | Problem]:
        return sources_by_key(walk(roots, ["sessions"], (".json",), lambda name, depth: False), _key_of)

    def read(self, source: Source, checkpoint: Json | None) -> Iterator[Event]:
        from vibemem_providers.continue_dev.session import read_session

        return read_session(source)

    def resume(self, session: str, path: str) -> Launch:
        return Launch(("cn", "--fork", session), "Continue reopens a session by its id only as a copy.")

    def start(self, prompt: str, machine: Machine) -> Launch:
        return Launch(("cn", prompt))

    def setup(self, machine: Machine) -> Setup:
        folder = self.roots(machine)[0]
        return Setup(folder, "cn", McpEntry(os.path.join(folder, "mcpServers", "vibemem.json")))


def _key_of(file: File) -> str | None:
    return None if is_named(file.name, "sessions.json") else original(file.name.removesuffix(".json"))
