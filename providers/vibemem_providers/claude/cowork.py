"""Claude Desktop's Cowork runs Claude Code with a private folder for each task, and keeps its own record beside it."""

import os
from collections.abc import Iterator
from pathlib import Path

from vibemem_providers.decode import load_file
from vibemem_providers.editors import application_folders
from vibemem_providers.model import Checkpoint, Event, Machine, SessionInfo
from vibemem_providers.values import as_text

FOLDER = "local-agent-mode-sessions"
_FROM_STORE = os.path.join("Packages", "Claude_pzs8sxrjxfjjc", "LocalCache", "Roaming")


def roots(machine: Machine) -> list[str]:
    folders = application_folders(machine)
    if machine.platform == "win32":
        folders.append(os.path.join(machine.folder("LOCALAPPDATA", os.path.join("AppData", "Local")), _FROM_STORE))
    elif machine.windows_home:
        folders.append(os.path.join(machine.windows_home, "AppData", "Local", _FROM_STORE))
    return [_of_any_length(os.path.join(folder, "Claude", FOLDER)) for folder in folders]


def private_folders(root: str) -> list[str]:
    """Each is laid out as Claude Code's own, below an organisation and an account."""
    return sorted(str(path) for inner in ("", "agent/") for path in Path(root).glob(f"*/*/{inner}local_*/.claude"))


def record_of(transcript: str) -> str | None:
    """The file that describes the task, if the transcript is a task's."""
    above, _, below = transcript.partition(f"{os.sep}{FOLDER}{os.sep}")
    task, found, _ = below.partition(f"{os.sep}.claude{os.sep}")
    return os.path.join(above, FOLDER, f"{task}.json") if found else None


def as_task(events: Iterator[Event], session: str, record: str) -> Iterator[Event]:
    """It runs in a virtual machine or among its own files, so its project is the folder that the person gave it."""
    task = load_file(record)
    folders = task.get("userSelectedFolders")
    cwd = as_text(folders[0]) if isinstance(folders, list) and folders else ""
    title = "" if "/" in session else as_text(task.get("title"))
    for event in events:
        if isinstance(event, Checkpoint):
            yield SessionInfo(session, title=title or None)
        elif isinstance(event, SessionInfo):
            event.cwd, event.headless = (event.cwd and cwd) or None, False
        yield event


def _of_any_length(root: str) -> str:
    """A task's transcript has a path of over 260 characters, which Windows by default takes only in this form."""
    return "\\\\?\\" + os.path.abspath(root) if os.path.splitdrive(root)[0].endswith(":") else root
