"""Zed's agent keeps each thread as one row of compressed JSON, in `threads/threads.db`."""

import os
from collections.abc import Iterator, Sequence

from vibemem_providers.editors import application_folders, from_history
from vibemem_providers.integration import McpEntry, Setup
from vibemem_providers.model import Event, Json, Launch, Machine, Problem, Provider, Source


class Zed(Provider):
    name = "zed"
    label = "Zed"
    variables = ("XDG_DATA_HOME", "FLATPAK_XDG_DATA_HOME", "LOCALAPPDATA")

    def roots(self, machine: Machine) -> list[str]:
        if machine.platform == "darwin":
            return [os.path.join(application_folders(machine)[0], "Zed")]
        if machine.platform == "win32":
            return [os.path.join(machine.folder("LOCALAPPDATA", os.path.join("AppData", "Local")), "Zed")]
        roots = [
            os.path.join(machine.folder("XDG_DATA_HOME", ".local/share"), "zed"),
            os.path.join(machine.folder("FLATPAK_XDG_DATA_HOME", ".var/app/dev.zed.Zed/data"), "zed"),
        ]
        if machine.windows_home:
            roots.append(os.path.join(machine.windows_home, "AppData", "Local", "Zed"))
        return roots

    def discover(self, roots: Sequence[str], memo: Json) -> Iterator[Source | Problem]:
        from vibemem_providers.zed.database import discover

        return discover(roots, memo)

    def read(self, source: Source, checkpoint: Json | None) -> Iterator[Event]:
        from vibemem_providers.zed.thread import read_thread

        return read_thread(source)

    def resume(self, session: str, path: str) -> Launch:
        return from_history("zed", self.label)

    def start(self, prompt: str, machine: Machine) -> Launch:
        return Launch((), "Zed takes its first prompt in the editor.")

    def setup(self, machine: Machine) -> Setup:
        if machine.platform == "darwin":
            folder = os.path.join(machine.home, ".config", "zed")
        else:
            folder = os.path.join(application_folders(machine)[0], "Zed" if machine.platform == "win32" else "zed")
        return Setup(folder, "zed", McpEntry(os.path.join(folder, "settings.json"), "context_servers"))
