"""GitHub Copilot Chat in VS Code: a file for each chat, kept with the workspace that it was held in."""

import os
from collections.abc import Iterator, Sequence

from vibemem_providers import editors
from vibemem_providers.conflicts import is_named, original
from vibemem_providers.files import File, sources_by_key, walk
from vibemem_providers.integration import Identity, McpEntry, Setup
from vibemem_providers.model import Event, Json, Launch, Machine, Problem, Provider, Source

_SUFFIXES = (".json", ".jsonl")


class VSCode(Provider):
    name = "vscode"
    label = "VS Code"
    name_is_a_word = True  # also the editor itself, and the user in its containers
    variables = (*editors.VARIABLES, "VSCODE_PORTABLE")
    identity = Identity(other_variables=("COPILOT_AGENT",), outer=2)

    def roots(self, machine: Machine) -> list[str]:
        portable = machine.environ.get("VSCODE_PORTABLE")
        usual = editors.user_folders(machine, editors.VS_CODE)
        return [os.path.join(portable, "user-data", "User"), *usual] if portable else usual

    def discover(self, roots: Sequence[str], memo: Json) -> Iterator[Source | Problem]:
        found = [
            *walk(roots, ["workspaceStorage"], _SUFFIXES, _leads_to_chats),
            *walk(roots, [os.path.join("globalStorage", "emptyWindowChatSessions")], _SUFFIXES),
        ]
        # A log starts with all of the document that it took over from.
        outdated = {file.path[:-1] for file in found if file.path.endswith(".jsonl")}
        return sources_by_key((file for file in found if file.path not in outdated), _key_of)

    def read(self, source: Source, checkpoint: Json | None) -> Iterator[Event]:
        from vibemem_providers.vscode.chat import read_chat

        return read_chat(source)

    def side_files(self, source: Source) -> list[str]:
        storage = os.path.dirname(os.path.dirname(source.paths[-1]))
        return [source.paths[-1].removesuffix("l"), os.path.join(storage, "chatEditingSessions", source.key)]

    def resume(self, session: str, path: str) -> Launch:
        return editors.from_history("code-insiders" if "Code - Insiders" in path else "code", self.label)

    def start(self, prompt: str, machine: Machine) -> Launch:
        return Launch(("code", "chat", prompt))

    def setup(self, machine: Machine) -> Setup:
        folder = editors.first_present(self, machine)
        return Setup(folder, "code", McpEntry(os.path.join(folder, "mcp.json"), "servers", {"type": "stdio"}))


def _leads_to_chats(name: str, depth: int) -> bool:
    return depth == 1 or (depth == 2 and is_named(name, "chatSessions"))


def _key_of(file: File) -> str | None:
    is_chat = "chatsessions" in os.path.basename(os.path.dirname(file.path)).lower()
    return original(os.path.splitext(file.name)[0]) if is_chat else None
