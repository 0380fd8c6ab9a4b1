"""The adapters that are installed: our own, and those that other packages declare."""

import re
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import NamedTuple

from vibemem_providers.model import Problem, Provider

ENTRY_POINT_GROUP = "vibemem.providers"

_BUILT_IN = (
    "vibemem_providers.claude:Claude",
    "vibemem_providers.codex:Codex",
    "vibemem_providers.gemini:Gemini",
    "vibemem_providers.cursor:Cursor",
    "vibemem_providers.opencode:OpenCode",
    "vibemem_providers.copilot:Copilot",
)
VIBECOCKPIT_DEFAULT = "claude"
"""Whose session a record in vibecockpit's database is taken for if it names no agent. Most of them are."""


class Registry(NamedTuple):
    providers: dict[str, Provider]
    failures: list[Problem]


@cache
def installed() -> Registry:
    """Load every adapter. One that fails to load is reported and leaves the rest working."""
    registry = Registry({}, [])
    built_in = (EntryPoint("", target, ENTRY_POINT_GROUP) for target in _BUILT_IN)
    for entry in (*built_in, *entry_points(group=ENTRY_POINT_GROUP)):
        try:
            provider = entry.load()()
            if not isinstance(provider, Provider) or not re.fullmatch(r"[a-z][a-z0-9-]*", provider.name):
                raise TypeError("it is not a Provider with a valid name")
            if registry.providers.setdefault(provider.name, provider) is not provider:
                raise ValueError(f"the name {provider.name} is taken")
        except Exception as error:  # other people's code
            registry.failures.append(Problem("unreadable", entry.value, f"this adapter did not load: {error}"))
    return registry
