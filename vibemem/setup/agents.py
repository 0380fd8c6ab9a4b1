"""Where each agent keeps its MCP servers and its hooks."""

import os
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from vibemem.setup import gemini_context
from vibemem.setup.entries import Entry, Hook, Server
from vibemem.setup.launcher import Shell
from vibemem_providers.model import Json
from vibemem_providers.registry import installed
from vibemem_providers.values import as_text

_CONTINUATIONS = ("resume", "fork")


def _as_claude_takes_it(text: str) -> Json:
    return {"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": text}}


def _as_gemini_takes_it(text: str) -> Json:
    # Gemini writes each < as &lt;, so a stored &lt; could pass for the end of the briefing's frame.
    text = text.replace("&lt;", "&amp;lt;")
    return {"hookSpecificOutput": {"hookEventName": "BeforeAgent", "additionalContext": text}}


def _starts_afresh(event: Json) -> bool:
    """The history of a session that goes on still holds its briefing."""
    return event.get("source") not in _CONTINUATIONS


def _gemini_is_due(event: Json) -> bool:
    # Under `-p`, what a SessionStart hook prints becomes the start of the prompt, and is run as part of it.
    if event.get("hook_event_name") == "SessionStart" or "source" in event:
        return False
    transcript = as_text(event.get("transcript_path"))
    return not os.path.isfile(transcript) or gemini_context.is_due(transcript)


@dataclass(frozen=True)
class Agent:
    name: str
    folder: Path
    server_file: Path
    server: Server
    hooks_file: Path | None = None
    hooks: tuple[Hook, ...] = ()
    added_context: Callable[[str], Json] = _as_claude_takes_it
    """What a start hook prints to have text put before the model."""
    wants_briefing: Callable[[Json], bool] = _starts_afresh
    """Asked of the event that a start hook is given."""
    hook_advice: str | None = None

    @property
    def label(self) -> str:
        return installed().providers[self.name].label

    @property
    def is_here(self) -> bool:
        program = "cursor-agent" if self.name == "cursor" else self.name
        return self.folder.is_dir() or self.server_file.exists() or bool(shutil.which(program))

    def entries(self) -> dict[Path, list[Entry]]:
        by_file: dict[Path, list[Entry]] = {self.server_file: [self.server]}
        if self.hooks_file:
            by_file.setdefault(self.hooks_file, []).extend(self.hooks)
        return by_file


def known_agents() -> dict[str, Agent]:
    """With their files where the environment puts them now."""
    return {agent.name: agent for agent in (_claude(), _codex(), _gemini(), _cursor(), _opencode(), _copilot())}


def _claude() -> Agent:
    folder = _folder("CLAUDE_CONFIG_DIR", Path.home() / ".claude")
    return Agent(
        "claude",
        folder,
        server_file=_folder("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json",
        server=Server("mcpServers", {"type": "stdio"}),
        hooks_file=folder / "settings.json",
        hooks=_hooks("claude", "Session", on_windows="sh"),
        # Cursor runs Claude Code's hooks as well as its own.
        wants_briefing=lambda event: _starts_afresh(event) and "cursor_version" not in event,
    )


def _codex() -> Agent:
    folder = _folder("CODEX_HOME", Path.home() / ".codex")
    return Agent(
        "codex",
        folder,
        server_file=folder / "config.toml",
        server=Server("mcp_servers"),
        hooks_file=folder / "hooks.json",
        hooks=_hooks("codex", "Session", on_windows="cmd"),
        hook_advice="Codex runs a new or changed hook only once you trust it: start `codex` and review its hooks.",
    )


def _gemini() -> Agent:
    folder = _folder("GEMINI_CLI_HOME", Path.home()) / ".gemini"
    start, end = _hooks("gemini", "Session")
    return Agent(
        "gemini",
        folder,
        server_file=folder / "settings.json",
        server=Server("mcpServers"),
        hooks_file=folder / "settings.json",
        hooks=(replace(start, event="BeforeAgent", former_event=start.event), end),
        added_context=_as_gemini_takes_it,
        wants_briefing=_gemini_is_due,
    )


def _cursor() -> Agent:
    folder = Path.home() / ".cursor"
    return Agent(
        "cursor",
        folder,
        server_file=folder / "mcp.json",
        server=Server("mcpServers"),
        hooks_file=folder / "hooks.json",
        hooks=_hooks("cursor", "session", grouped=False),
        added_context=lambda text: {"additional_context": text},
    )


def _opencode() -> Agent:
    folder = _folder("OPENCODE_CONFIG_DIR", _folder("XDG_CONFIG_HOME", Path.home() / ".config") / "opencode")
    # It merges both files. The one that already has the entry keeps it.
    present = [file for file in (folder / "opencode.jsonc", folder / "opencode.json") if os.path.exists(file)]
    return Agent(
        "opencode",
        folder,
        server_file=max(present, key=_names_vibemem, default=folder / "opencode.json"),
        server=Server("mcp", {"type": "local"}, env_key="environment", has_args=False),
    )


def _copilot() -> Agent:
    folder = _folder("COPILOT_HOME", Path.home() / ".copilot")
    return Agent(
        "copilot",
        folder,
        server_file=folder / "mcp-config.json",
        server=Server("mcpServers", {"type": "local", "tools": ["*"]}),
        hooks_file=folder / "hooks" / "vibemem.json",
        hooks=_hooks("copilot", "session", key="powershell" if sys.platform == "win32" else "bash", grouped=False),
        added_context=lambda text: {"additionalContext": text},
        wants_briefing=lambda event: True,  # it keeps no hook's text, so a resumed session has lost its briefing
    )


def _hooks(
    agent: str, prefix: str, on_windows: Shell = "powershell", key: str = "command", grouped: bool = True
) -> tuple[Hook, ...]:
    shell = on_windows if sys.platform == "win32" else "sh"
    return tuple(Hook(prefix + when.title(), ("hook", when, agent), shell, key, grouped) for when in ("start", "end"))


def _folder(variable: str, default: Path) -> Path:
    return Path(os.path.abspath(os.path.expanduser(os.environ.get(variable) or default)))


def _names_vibemem(file: Path) -> bool:
    with suppress(OSError):
        return file.is_file() and b'"vibemem"' in file.read_bytes()
    return False
