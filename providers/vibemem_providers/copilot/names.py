"""The files and folders that Copilot CLI keeps a session in."""

import os

from vibemem_providers.conflicts import is_named, original
from vibemem_providers.files import File

STATE = "session-state"
WORKSPACE = "workspace.yaml"


def session_of(log: File) -> str | None:
    """The log is `SESSION/events.jsonl`, or `SESSION.jsonl` in early versions."""
    folder = os.path.basename(os.path.dirname(log.path))
    if is_named(folder, STATE):
        return original(log.name.removesuffix(".jsonl"))
    return original(folder) if is_named(log.name, "events.jsonl") else None
