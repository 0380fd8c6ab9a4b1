"""The adapters that are installed: our own, and those that other packages declare."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from importlib import import_module
from typing import Any, NamedTuple

from vibemem_providers.model import Problem, Provider

ENTRY_POINT_GROUP = "vibemem.providers"

_BUILT_IN = (
    "vibemem_providers.claude:Claude",
    "vibemem_providers.codex:Codex",
    "vibemem_providers.gemini:Gemini",
    "vibemem_providers.cursor:Cursor",
    "vibemem_providers.opencode:OpenCode",
    "vibemem_providers.copilot:Copilot",
    "vibemem_providers.aider:Aider",
    "vibemem_providers.qwen:Qwen",
    "vibemem_providers.pi:Pi",
    "vibemem_providers.goose:Goose",
    "vibemem_providers.amp:Amp",
    "vibemem_providers.vscode:VSCode",
    "vibemem_providers.antigravity:Antigravity",
    "vibemem_providers.cline:Cline",
    "vibemem_providers.roo:Roo",
    "vibemem_providers.kilo:Kilo",
    "vibemem_providers.continue_dev:Continue",
    "vibemem_providers.zed:Zed",
    "vibemem_providers.chatgpt:ChatGpt",
    "vibemem_providers.claude_ai:ClaudeAi",
    "vibemem_providers.droid:Droid",
    "vibemem_providers.kimi:Kimi",
    "vibemem_providers.crush:Crush",
    "vibemem_providers.kiro:Kiro",
    "vibemem_providers.openhands:OpenHands",
    "vibemem_providers.windsurf:Windsurf",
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
    for target, load in _adapters():
        try:
            provider = load()()
            if not isinstance(provider, Provider) or not re.fullmatch(r"[a-z][a-z0-9-]*", provider.name):
                raise TypeError("it is not a Provider with a valid name")
            if registry.providers.setdefault(provider.name, provider) is not provider:
                raise ValueError(f"the name {provider.name} is taken")
        except Exception as error:  # other people's code
            registry.failures.append(Problem("unreadable", target, f"this adapter did not load: {error}"))
    return registry


def _adapters() -> Iterator[tuple[str, Callable[[], Any]]]:
    yield from ((target, partial(_load, *target.split(":"))) for target in _BUILT_IN)
    if any(map(_may_declare_adapters, sys.path)):
        from importlib.metadata import entry_points  # noqa: PLC0415

        yield from ((entry.value, entry.load) for entry in entry_points(group=ENTRY_POINT_GROUP))


def _load(module: str, name: str) -> Any:
    return getattr(import_module(module), name)


def _may_declare_adapters(folder: str) -> bool:
    """Hardly any package does, and asking `importlib.metadata` would add 20 ms to every command."""
    try:
        packages = [name for name in os.listdir(folder or ".") if name.lower().endswith("-info")]
    except OSError:
        return os.path.isfile(folder)  # a zip
    for package in packages:
        with suppress(OSError), open(os.path.join(folder, package, "entry_points.txt"), "rb") as file:
            if ENTRY_POINT_GROUP.encode() in file.read():
                return True
    return False
