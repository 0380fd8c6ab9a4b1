"""The names that Claude Code gives its transcripts."""

from vibemem_providers.conflicts import UUID, original

AGENT_ID = r"(?:[\w-]+-[0-9a-f]{16}|[0-9a-f]{7,}(?!-[\w-]*[0-9a-f]{16})|[0-9a-f]+(?=-[A-Z]))"
_NAME = f"{UUID}|agent-{AGENT_ID}"


def stem_of(name: str) -> str:
    """Less its extension, and whatever a sync program added."""
    return original(name.removesuffix(".jsonl"), _NAME)
