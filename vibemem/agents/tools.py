"""What a tool does, going by its name.

Every adapter's names hold for every session, since agents copy each other's tools, and a session may have come from a
machine with an adapter that this one lacks.
"""

import re
from functools import cache, lru_cache
from typing import Literal

from vibemem_providers.registry import installed

Category = Literal["shell", "poll", "plan", "add_task", "update_task", "load_tools"]


@lru_cache(maxsize=1024)
def is_a(category: Category, tool: str) -> bool:
    return bool(re.fullmatch(_any_of(category), tool, re.IGNORECASE))


def command_in(call: str) -> str:
    """The text of a shell call, less the lines for its other arguments."""
    return re.split(rf"\n(?:{_any_of('shell_arguments')}): ", call, maxsplit=1)[0].strip()


@cache
def _any_of(field: str) -> str:
    names = {name for provider in installed().providers.values() for name in getattr(provider.tools, field)}
    return "|".join(re.escape(name).replace(r"\*", r"\w*") for name in names)
