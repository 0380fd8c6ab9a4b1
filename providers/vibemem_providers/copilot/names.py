"""The files and folders that Copilot CLI keeps a session in."""

import os
import re
from collections.abc import Container

from vibemem_providers.conflicts import UUID, is_named, original
from vibemem_providers.files import File

STATE = "session-state"
FORMER_STATE = "history-session-state"  # of the first versions, which later ones convert on a resume
WORKSPACE = "workspace.yaml"


def session_of(log: File) -> str | None:
    """The log is `SESSION/events.jsonl`, or `SESSION.jsonl` in early versions."""
    if not log.name.endswith(".jsonl"):
        return None
    folder = os.path.basename(os.path.dirname(log.path))
    if is_named(folder, STATE):
        return original(log.name.removesuffix(".jsonl"))
    return original(folder) if is_named(log.name, "events.jsonl") else None


def is_unread_store(file: File, sessions: Container[str]) -> bool:
    """Whether a file that is no log may hold a session that has none. A session's notes and settings do not."""
    folder = os.path.basename(os.path.dirname(file.path))
    if is_named(folder, STATE) or is_named(folder, FORMER_STATE):
        return not file.name.startswith(".") and not any(id in sessions for id in re.findall(UUID, file.name))
    return original(folder) not in sessions and (file.name.startswith("events") or ".jsonl" in file.name)
