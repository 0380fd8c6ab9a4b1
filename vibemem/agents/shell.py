"""Which agent, and which of its sessions, this process is running under."""

import os
import re
from contextlib import suppress
from typing import NamedTuple

from vibemem.base.errors import InvalidInputError
from vibemem_providers.registry import installed

MODEL_RUN_PREFIX = "vibemem-model-run-"
MODEL_RUN_VARIABLE = "VIBEMEM_MODEL_RUN"
MODEL_RUN_OPENING = "[vibemem dream] "
"""Of a run of `model.command`: how its folder's name starts, what names that folder, and how its prompt starts."""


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
    innermost_first = sorted(installed().providers.values(), key=lambda it: (it.identity.outer, it.name))
    agents = []
    for provider in innermost_first:
        session = os.environ.get(provider.identity.session_variable or "")
        if session or any(map(os.environ.get, provider.identity.other_variables)):
            agents.append(Agent(provider.name, qualified(provider.name, session)))
    return agents


def is_model_folder(folder: str | None) -> bool:
    return bool(folder and MODEL_RUN_PREFIX in folder and re.search(rf"[/\\]{MODEL_RUN_PREFIX}\w{{8}}\b", folder))


def refuse_in_model_run() -> None:
    """Through its agent's hooks or MCP servers, the model could read more than it is sent, and write notes.

    Some agents pass on no variables. A daemon that the run started keeps them, so they count only while it lasts.
    """
    with suppress(OSError):
        if os.path.isdir(os.environ.get(MODEL_RUN_VARIABLE, "")) or is_model_folder(os.getcwd()):
            raise InvalidInputError("The memory is closed to the model that a dream asks. Go by the prompt alone.")


def open_workspace() -> str | None:
    """The first folder that is open in the editor that started this process."""
    variables = (provider.identity.workspace_variable or "" for provider in installed().providers.values())
    folders = (os.environ.get(variable, "").partition(",")[0] for variable in variables)
    return next(filter(os.path.isdir, folders), None)


def qualified(provider: str, native_id: object) -> str | None:
    """The session that an agent means by `native_id`, if that looks like an id at all."""
    plausible = isinstance(native_id, str) and re.fullmatch(r"[\w.-]{1,128}", native_id, re.ASCII)
    return f"{provider}:{native_id}" if plausible else None
