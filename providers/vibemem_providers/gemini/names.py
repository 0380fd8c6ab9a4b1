"""The names that Gemini CLI gives its transcripts."""

import os

from vibemem_providers.conflicts import UUID, original

_NAME = rf"session-\d{{4}}-\d\d-\d\dT\d\d-\d\d(?:-\d{{1,7}})?-[0-9a-fA-F]{{8}}|{UUID}"


def stem_of(path: str) -> str:
    """Less its extension, and whatever a sync program added."""
    return original(os.path.basename(path).rpartition(".")[0], _NAME)
