"""Roo Code, a fork of Cline, keeps its tasks in the same form."""

import os
from collections.abc import Iterator, Sequence

from vibemem_providers import editors
from vibemem_providers.cline import Cline, read_folder
from vibemem_providers.cline.discovery import tasks
from vibemem_providers.files import merged
from vibemem_providers.integration import Identity, McpEntry, Setup
from vibemem_providers.model import Event, Json, Launch, Machine, Problem, Provider, Source


class Roo(Provider):
    name = "roo"
    label = "Roo Code"
    version = Cline.version
    variables = editors.VARIABLES
    identity = Identity(other_variables=("ROO_ACTIVE",), outer=2)

    def roots(self, machine: Machine) -> list[str]:
        of_cli = os.path.join(machine.home, ".vscode-mock", "global-storage")
        return [*editors.extension_folders(machine, "rooveterinaryinc.roo-cline"), of_cli]

    def discover(self, roots: Sequence[str], memo: Json) -> Iterator[Source | Problem]:
        return merged(tasks(roots))

    def read(self, source: Source, checkpoint: Json | None) -> Iterator[Event]:
        return read_folder(source, counts_cache_as_input=True)

    def side_files(self, source: Source) -> list[str]:
        return [os.path.dirname(source.paths[-1])]

    def resume(self, session: str, path: str) -> Launch:
        is_of_cli = ".vscode-mock" in path
        return Launch(("roo", "--session-id", session)) if is_of_cli else editors.from_history("code", self.label)

    def start(self, prompt: str, machine: Machine) -> Launch:
        return Launch((), "Roo Code takes its first prompt in the editor.")

    def setup(self, machine: Machine) -> Setup:
        folder = editors.first_present(self, machine)
        return Setup(folder, "roo", McpEntry(os.path.join(folder, "settings", "mcp_settings.json")))
