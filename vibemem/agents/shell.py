"""Which agent, and which of its sessions, this process is running under."""

import os
import re
from typing import NamedTuple

from vibemem.base.errors import InvalidInputError

# provider: (the variable that holds its session's id, others that it sets for the commands it runs)
_VARIABLES = {
    "codex": ("CODEX_THREAD_ID", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED", "CODEX_CI"),
    "copilot": ("COPILOT_AGENT_SESSION_ID", "COPILOT_CLI"),
    "gemini": ("GEMINI_SESSION_ID", "GEMINI_CLI"),
    "opencode": ("OPENCODE_SESSION_ID", "OPENCODE"),
    "claude": ("CLAUDE_CODE_SESSION_ID", "CLAUDECODE"),
    "cursor": ("CURSOR_CONVERSATION_ID", "CURSOR_AGENT"),  # last, since the others often run in its terminal
}


class Agent(NamedTuple):
    provider: str
    session: str | None
    """A whole id, `<provider>:<native id>`, where the agent tells it."""


def current_agent() -> Agent | None:
    """None in a person's own shell. It is a hint, not a guard: anyone can set or clear a variable."""
    return next(iter(enclosing_agents()), None)


def require_person(action: str, *, is_agent: bool | None = None) -> None:
    """For what only the user may do. Unless `is_agent` says who asks, the environment does."""
    if current_agent() if is_agent is None else is_agent:
        raise InvalidInputError(f"Only a person can {action}. Ask the user to do it in a terminal of their own.")


def enclosing_agents() -> list[Agent]:
    """There are several where one agent has started another."""
    return [
        Agent(provider, qualified(provider, os.environ.get(names[0])))
        for provider, names in _VARIABLES.items()
        if any(os.environ.get(name) for name in names)
    ]


def qualified(provider: str, native_id: object) -> str | None:
    """The session that an agent means by `native_id`, if that looks like an id at all."""
    plausible = isinstance(native_id, str) and re.fullmatch(r"[\w.-]{1,128}", native_id, re.ASCII)
    return f"{provider}:{native_id}" if plausible else None
