"""The ids in the name of a rollout file."""

from vibemem_providers.conflicts import UUID, original

_PREFIX_LENGTH = len("rollout-2026-01-31T23-59-59-")
_NAME = rf"rollout-[\dT-]{{20}}{UUID}(?:_{UUID})?"


def ids_in(name: str) -> tuple[str, str]:
    """The thread's id, and the rollout's if this file continues the thread after a rewind."""
    stem = original(name.removesuffix(".zst").replace(".jsonl", ""), _NAME)
    if not stem.startswith("rollout-") or stem[18:19] != "T" or len(stem) <= _PREFIX_LENGTH:
        return stem, ""
    thread, _, rollout = stem[_PREFIX_LENGTH:].partition("_")
    return thread, rollout
