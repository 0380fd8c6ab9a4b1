"""Cline: a folder for each session, and from before 2026 for each task, which is also the form of its forks."""

import os
from collections.abc import Iterator, Sequence

from vibemem_providers import editors
from vibemem_providers.cline.discovery import SESSION_SUFFIX, sessions, tasks
from vibemem_providers.files import merged
from vibemem_providers.integration import Identity, McpEntry, Setup
from vibemem_providers.model import Event, Json, Launch, Machine, Problem, Provider, Source


class Cline(Provider):
    name = "cline"
    label = "Cline"
    variables = (*editors.VARIABLES, "CLINE_DIR", "CLINE_DATA_DIR", "CLINE_SESSION_DATA_DIR")
    identity = Identity(other_variables=("CLINE_ACTIVE",), outer=2)

    def roots(self, machine: Machine) -> list[str]:
        roots = [_data_folder(machine), *editors.extension_folders(machine, "saoudrizwan.claude-dev")]
        if moved := machine.environ.get("CLINE_SESSION_DATA_DIR"):
            roots.append(moved)
        if machine.windows_home:
            roots.append(os.path.join(machine.windows_home, ".cline", "data"))
        return roots

    def discover(self, roots: Sequence[str], memo: Json) -> Iterator[Source | Problem]:
        # A task that is resumed becomes a session of the same id, and is then a copy of it.
        return merged([*sessions(roots), *tasks(roots)])

    def read(self, source: Source, checkpoint: Json | None) -> Iterator[Event]:
        return read_folder(source, counts_cache_as_input=False)

    def side_files(self, source: Source) -> list[str]:
        return [] if "/" in source.key else [os.path.dirname(source.paths[-1])]

    def resume(self, session: str, path: str) -> Launch:
        if "globalStorage" in path:
            return editors.from_history("code", self.label)
        return Launch(("cline", "--id", session.partition("/")[0]))

    def start(self, prompt: str, machine: Machine) -> Launch:
        return Launch(("cline", "--tui", "--auto-approve", "false", prompt))  # a bare prompt runs unsupervised

    def setup(self, machine: Machine) -> Setup:
        folder = editors.first_present(self, machine)
        file = machine.folder("CLINE_MCP_SETTINGS_PATH", os.path.join(folder, "settings", "cline_mcp_settings.json"))
        return Setup(folder, "cline", McpEntry(file))


def read_folder(source: Source, counts_cache_as_input: bool) -> Iterator[Event]:
    from vibemem_providers.cline.folders import read_session, read_task

    is_session = source.paths[-1].endswith(SESSION_SUFFIX)
    return read_session(source) if is_session else read_task(source, counts_cache_as_input)


def _data_folder(machine: Machine) -> str:
    return machine.folder("CLINE_DATA_DIR", os.path.join(machine.folder("CLINE_DIR", ".cline"), "data"))
