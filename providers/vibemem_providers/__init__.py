"""Adapters that read coding agents' transcripts: files in, sessions and messages out."""

from vibemem_providers.integration import Hooks, Identity, McpEntry, MemoryFiles, SessionStart, Setup, Tools
from vibemem_providers.model import (
    Blank,
    Checkpoint,
    Event,
    Kind,
    Launch,
    Machine,
    Message,
    Problem,
    Provider,
    Restart,
    Rewind,
    SessionInfo,
    Source,
    Usage,
)

__all__ = [
    "Blank",
    "Checkpoint",
    "Event",
    "Hooks",
    "Identity",
    "Kind",
    "Launch",
    "Machine",
    "McpEntry",
    "MemoryFiles",
    "Message",
    "Problem",
    "Provider",
    "Restart",
    "Rewind",
    "SessionInfo",
    "SessionStart",
    "Setup",
    "Source",
    "Tools",
    "Usage",
]
