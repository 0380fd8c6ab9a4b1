"""A tool is a function. Its signature gives the schema and checks the arguments; its docstring is the description.

Every agent carries the tool list in every request, so the schema leaves out the titles and null unions that the
SDK would generate.
"""

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from types import NoneType
from typing import Any, Literal, NamedTuple, get_args, get_origin

from vibemem.api.memory import Memory
from vibemem.api.notes import Notes
from vibemem.base.errors import InvalidInputError
from vibemem.mcp.caller import Caller
from vibemem.notes.models import Author
from vibemem.projects import is_outside_projects, locate, project_name
from vibemem.text.clean import one_line
from vibemem.text.edges import clean_around_tokens

USUAL_BYTES = 4096
MOST_BYTES = 24_000  # under the 10,000 tokens at which agents start to warn or cut

_LONGEST_TEXT = 4096
_LONGEST_PROSE = 65_536
_PROSE = frozenset({"query", "text"})  # they have limits of their own, which are reported in their terms
_MOST_ITEMS = 100

_TYPES = {str: "string", int: "integer", bool: "boolean", list[str]: "array"}
_EXPECTED = {str: "text", int: "a whole number of ordinary size", bool: "true or false"}


@dataclass
class Call:
    """What a tool works with. The memory is this call's own."""

    memory: Memory
    caller: Caller
    caveat: str = ""
    """Says so if the index is behind."""

    @cached_property
    def own_sessions(self) -> list[str]:
        """The id of the session that asks, if that can be told."""
        return self.caller.sessions(self.memory)

    @cached_property
    def notes(self) -> Notes:
        """As the agent that asks, from its folder."""
        author = Author("agent", self.caller.name, next(iter(self.own_sessions), None))
        return self.memory.notes.seen_by(author, folder=self.caller.folder)

    def own_folder(self, project: str) -> str | None:
        """The caller's, unless another project is asked for or it is in none. Its own name means no namesake."""
        folder = self.caller.folder
        own_names = ("", ".", (project_name(locate(folder).project_path) or "").casefold())
        return folder if project.strip().casefold() in own_names and not is_outside_projects(folder) else None


class Answer(NamedTuple):
    text: str
    outcome: str
    """For the audit log: counts and ids only."""


@dataclass(frozen=True)
class Tool:
    function: Callable[..., Answer]
    """Takes a `Call`, then arguments of type str, int, bool, list[str] or a Literal. It may raise VibememError."""
    read_only: bool = True

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def description(self) -> str:
        return one_line(self.function.__doc__ or "")

    @cached_property
    def _parameters(self) -> dict[str, inspect.Parameter]:
        return dict(list(inspect.signature(self.function).parameters.items())[1:])

    @property
    def schema(self) -> dict[str, Any]:
        properties = {name: _schema_of(_type_of(parameter)) for name, parameter in self._parameters.items()}
        return {"type": "object", "properties": properties} | ({"required": self._required} if self._required else {})

    @property
    def _required(self) -> list[str]:
        return [name for name, parameter in self._parameters.items() if parameter.default is parameter.empty]

    def checked(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Models send null for what they leave out, and numbers as strings. Both are taken as meant."""
        given = {name: value for name, value in arguments.items() if value is not None}
        usage = f"{self.name} takes: {', '.join(self._parameters)}."
        if unknown := given.keys() - self._parameters.keys():
            raise InvalidInputError(f"There is no argument {one_line(min(unknown)[:200], 40)!r}. {usage}")
        if missing := [name for name in self._required if name not in given]:
            raise InvalidInputError(f"Give {' and '.join(missing)}. {usage}")
        return {name: _converted(name, _type_of(self._parameters[name]), value) for name, value in given.items()}


def budget_for(items: int, each: int) -> int:
    """More than usual only when more than usual was asked for."""
    return min(max(items * each, USUAL_BYTES), MOST_BYTES)


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))


def _type_of(parameter: inspect.Parameter) -> Any:
    """None only ever means that the argument was left out."""
    options = get_args(parameter.annotation)
    return options[0] if NoneType in options else parameter.annotation


def _schema_of(annotation: Any) -> dict[str, Any]:
    if get_origin(annotation) is Literal:
        return {"type": "string", "enum": list(get_args(annotation))}
    return {"type": _TYPES[annotation]} | ({"items": {"type": "string"}} if annotation == list[str] else {})


def _converted(name: str, annotation: Any, value: Any) -> Any:
    if get_origin(annotation) is Literal:
        if value in get_args(annotation):
            return value
        raise InvalidInputError(f"`{name}` must be one of: {', '.join(get_args(annotation))}.")
    if annotation == list[str]:
        items = value if isinstance(value, list) else [value]
        if len(items) > _MOST_ITEMS:
            raise InvalidInputError(f"`{name}` has at most {_MOST_ITEMS} items.")
        return [_converted(name, str, item) for item in items]
    if isinstance(value, list | dict):
        raise InvalidInputError(f"`{name}` must be {_EXPECTED[annotation]}.")
    if isinstance(value, str) and len(value) > (limit := _LONGEST_PROSE if name in _PROSE else _LONGEST_TEXT):
        raise InvalidInputError(f"`{name}` has at most {limit:,} characters.")
    if annotation is str and type(value) in (str, int, float):
        return clean_around_tokens(str(value))
    if annotation is int and (number := re.fullmatch(r"(-?[0-9]{1,18})(?:\.0)?", str(value))):
        return int(number[1])
    if annotation is bool and str(value).lower() in ("true", "false"):
        return str(value).lower() == "true"
    raise InvalidInputError(f"`{name}` must be {_EXPECTED[annotation]}.")
