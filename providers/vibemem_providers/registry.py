"""The adapters that are installed: our own, and those that other packages declare."""

import os
import re
import sys
from collections.abc import Iterator
from functools import cache
from importlib import import_module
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


class Registry(NamedTuple):
    providers: dict[str, Provider]
    failures: list[Problem]


@cache
def installed() -> Registry:
    """Load every adapter. One that fails to load is reported and leaves the rest working."""
    registry = Registry({}, [])
    for target in (*_BUILT_IN, *_declared()):
        module, _, name = target.partition(":")
        try:
            provider = getattr(import_module(module), name)()
            if not isinstance(provider, Provider) or not re.fullmatch(r"[a-z][a-z0-9-]*", provider.name):
                raise TypeError("it is not a Provider with a valid name")
            if registry.providers.setdefault(provider.name, provider) is not provider:
                raise ValueError(f"the name {provider.name} is taken")
        except Exception as error:  # other people's code
            registry.failures.append(Problem("unreadable", target, f"this adapter did not load: {error}"))
    return registry


def _declared() -> list[str]:
    # Importing importlib.metadata takes longer than a search, so look for the group's name first.
    if not any(f"[{ENTRY_POINT_GROUP}]".encode() in text for text in _entry_point_files()):
        return []
    from importlib.metadata import entry_points

    return [f"{entry.module}:{entry.attr}" for entry in entry_points(group=ENTRY_POINT_GROUP)]


def _entry_point_files() -> Iterator[bytes]:
    for folder in filter(os.path.isdir, sys.path):
        try:
            packages = [name for name in os.listdir(folder) if name.endswith((".dist-info", ".egg-info"))]
        except OSError:
            continue
        for package in packages:
            try:
                with open(os.path.join(folder, package, "entry_points.txt"), "rb", buffering=0) as file:
                    yield file.read()
            except OSError:
                continue
