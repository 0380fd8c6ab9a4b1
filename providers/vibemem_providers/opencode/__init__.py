"""OpenCode keeps sessions, messages and their parts in one SQLite database, and used to keep them as JSON files."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import ClassVar

from vibemem_providers.calls import Category
from vibemem_providers.conflicts import original
from vibemem_providers.files import open_regular
from vibemem_providers.integration import Identity, McpEntry, Setup
from vibemem_providers.model import Event, Json, Launch, Machine, Problem, Provider, Source
from vibemem_providers.native import Conversation, NativeTranscript
from vibemem_providers.opencode.ids import ID


class OpenCode(Provider):
    name = "opencode"
    label = "OpenCode"
    version = 3
    variables: ClassVar[tuple[str, ...]] = ("XDG_DATA_HOME", "OPENCODE_DB")
    version_command: ClassVar[tuple[str, ...]] = ("opencode", "--version")
    takes_transcripts = True
    identity = Identity("OPENCODE_SESSION_ID", ("OPENCODE",))

    def roots(self, machine: Machine) -> list[str]:
        # It follows the XDG layout on every system.
        data = machine.folder("XDG_DATA_HOME", ".local/share")
        roots = [os.path.join(data, self.name)]
        if (database := machine.environ.get(f"{self.name.upper()}_DB", "")) not in ("", ":memory:"):
            folder, name = os.path.split(database := os.path.join(roots[0], database))
            roots.append(folder if name.startswith(self.name) and name.endswith(".db") else database)
        if machine.windows_home:
            roots.append(os.path.join(machine.windows_home, ".local", "share", self.name))
        return list(dict.fromkeys(roots))

    def discover(self, roots: Sequence[str], memo: Json) -> Iterator[Source | Problem]:
        if roots:
            from vibemem_providers.opencode.discovery import discover

            yield from discover(roots, memo, self.name)

    def read(self, source: Source, checkpoint: Json | None) -> Iterator[Event]:
        from vibemem_providers.opencode.stores import read_session

        return read_session(source)

    def category(self, tool: str, input: Json) -> Category:
        return "mcp" if tool.partition("_")[0] == "execute" else super().category(tool, input)

    def side_files(self, source: Source) -> list[str]:
        from vibemem_providers.opencode.stores import files_beside

        return list(files_beside(source))

    def original_id(self, session: str) -> str:
        return original(session, ID)

    def resume(self, session: str, path: str) -> Launch:
        from vibemem_providers.opencode.resuming import launch

        return launch(session, path)

    def native_transcript(self, conversation: Conversation, machine: Machine) -> NativeTranscript | None:
        from vibemem_providers.opencode.reviving import transcript

        return transcript(conversation, self.roots(machine)[0], self.setup(machine).mcp.file)

    def setup(self, machine: Machine) -> Setup:
        usual = os.path.join(machine.folder("XDG_CONFIG_HOME", ".config"), self.name)
        folder = machine.folder(f"{self.name.upper()}_CONFIG_DIR", usual)
        # It merges both files. The one that already has the entry keeps it.
        files = [os.path.join(folder, self.name + suffix) for suffix in (".jsonc", ".json")]
        file = max(filter(os.path.exists, files), key=_names_vibemem, default=files[-1])
        mcp = McpEntry(
            file, "mcp", {"type": "local"}, env_key="environment", has_args=False, other_table=("mcp", "servers")
        )
        return Setup(folder, self.name, mcp)


def _names_vibemem(path: str) -> bool:
    with suppress(OSError), open_regular(path) as file:
        return b'"vibemem"' in file.read()
    return False
