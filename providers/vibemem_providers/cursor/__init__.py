"""Cursor keeps a chat in the editor's database or in one of the CLI's, and often also as a poorer transcript."""

import os
from collections.abc import Iterator, Sequence

from vibemem_providers.conflicts import is_named, original
from vibemem_providers.editors import user_folders
from vibemem_providers.integration import Hooks, Identity, McpEntry, SessionStart, Setup
from vibemem_providers.model import Event, Json, Launch, Machine, Problem, Provider, Source


class Cursor(Provider):
    name = "cursor"
    label = "Cursor"
    name_is_a_word = True
    version = 2
    variables = ("CURSOR_CONFIG_DIR", "CURSOR_DATA_DIR", "XDG_CONFIG_HOME", "APPDATA")
    colour = "magenta"
    identity = Identity("CURSOR_CONVERSATION_ID", ("CURSOR_AGENT",), "WORKSPACE_FOLDER_PATHS", outer=2)

    def roots(self, machine: Machine) -> list[str]:
        home, environ = machine.home, machine.environ
        config = machine.folder("XDG_CONFIG_HOME", ".config")
        roots = [
            *user_folders(machine, ["Cursor"]),
            environ.get("CURSOR_CONFIG_DIR"),
            environ.get("CURSOR_DATA_DIR"),
            os.path.join(home, ".cursor"),
            os.path.join(config, "cursor"),
        ]
        if windows := machine.windows_home:
            roots.append(os.path.join(windows, ".cursor"))
        return [root for root in dict.fromkeys(roots) if root]

    def discover(self, roots: Sequence[str], memo: Json) -> Iterator[Source | Problem]:
        if present := [root for root in roots if os.path.isdir(root)]:
            from vibemem_providers.cursor.discovery import discover

            yield from discover(present, memo)

    def read(self, source: Source, checkpoint: Json | None) -> Iterator[Event]:
        from vibemem_providers.cursor.chat import read_chat

        return read_chat(source)

    def original_id(self, session: str) -> str:
        return original(session)

    def resume(self, session: str, path: str) -> Launch:
        if is_named(os.path.basename(path), "store.db"):
            return Launch(("cursor-agent", "--resume", session))
        return Launch(("cursor", "."), "Cursor cannot open an editor chat by its id. Pick it from the chat history.")

    def start(self, prompt: str, machine: Machine) -> Launch:
        return Launch(("cursor-agent", prompt))

    def setup(self, machine: Machine) -> Setup:
        folder = os.path.join(machine.home, ".cursor")
        hooks = Hooks(os.path.join(folder, "hooks.json"), start="sessionStart", end="sessionEnd", grouped=False)
        return Setup(folder, "cursor-agent", McpEntry(os.path.join(folder, "mcp.json")), hooks)

    def session_start(self, event: Json, mark: str) -> SessionStart:
        start = super().session_start(event, mark)
        match event:
            case {"workspace_roots": [str(folder), *_]} if not start.folder:  # it runs its hooks in ~/.cursor
                start = start._replace(folder=folder)
        return start._replace(session=event.get("conversation_id") or start.session)

    def hook_output(self, briefing: str) -> Json:
        return {"additional_context": briefing}
