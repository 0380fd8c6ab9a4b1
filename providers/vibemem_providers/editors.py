"""Where desktop applications keep their files, and how VS Code and its forks name a folder."""

import os
import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import unquote

from vibemem_providers.decode import load_file
from vibemem_providers.model import Launch, Machine, Provider
from vibemem_providers.values import as_text

VARIABLES = ("XDG_CONFIG_HOME", "APPDATA")
"""Those that move `application_folders`."""
VS_CODE = ("Code", "Code - Insiders", "VSCodium")
_FORKS = ("Cursor", "Windsurf", "Antigravity")
_SERVERS = (".vscode-server", ".cursor-server")  # at the far end of SSH, WSL or a container, where extensions run


def application_folders(machine: Machine) -> list[str]:
    """This system's, and under WSL that of Windows too."""
    if machine.platform == "darwin":
        return [os.path.join(machine.home, "Library", "Application Support")]
    if machine.platform == "win32":
        return [machine.folder("APPDATA", os.path.join("AppData", "Roaming"))]
    own = machine.folder("XDG_CONFIG_HOME", ".config")
    return [own, os.path.join(machine.windows_home, "AppData", "Roaming")] if machine.windows_home else [own]


def user_folders(machine: Machine, editors: Sequence[str]) -> list[str]:
    return [f"{folder}{os.sep}{editor}{os.sep}User" for folder in application_folders(machine) for editor in editors]


def extension_folders(machine: Machine, extension: str) -> list[str]:
    """Where an extension keeps its files, in each editor that can run it."""
    users = user_folders(machine, VS_CODE + _FORKS)
    users += [os.sep.join((machine.home, server, "data", "User")) for server in _SERVERS]
    return [os.sep.join((user, "globalStorage", extension)) for user in users]


def first_present(provider: Provider, machine: Machine) -> str:
    """Of its roots on this system, the first that exists, or else the first."""
    roots = provider.roots(machine._replace(windows_home=None))
    return next(filter(os.path.isdir, roots), roots[0])


def from_history(program: str, label: str) -> Launch:
    """For a session that only the editor's own list can reopen."""
    return Launch((program, "."), f"{label} cannot open this session by its id. Pick it from its history.")


def folder_of_workspace(storage: str | None) -> str | None:
    """The folder that was open in the window that a folder of `workspaceStorage` belongs to."""
    described = load_file(os.path.join(storage, "workspace.json")) if storage else {}
    # Several folders opened together are listed in a file, which is usually kept in or above them.
    above, _, listing = as_text(described.get("workspace")).rpartition("/")
    return path_of(described.get("folder") or (above if listing.endswith(".code-workspace") else None))


def path_of(uri: Any) -> str | None:
    """The path in a `file:` or `vscode-remote:` URI, as the machine that has the folder would write it."""
    path = as_text(uri)
    if parts := re.fullmatch(r"([\w+-]+)://([^/]*)(.*)", path):
        scheme, host, path = parts[1], unquote(parts[2]), unquote(parts[3])
        path = f"//{host}{path}" if scheme == "file" and host else path
    return (path[1:].replace("/", "\\") if re.match(r"/[A-Za-z]:", path) else path) or None
