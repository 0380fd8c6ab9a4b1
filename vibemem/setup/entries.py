"""What vibemem puts into an agent's settings, and how it knows its own entries again."""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from itertools import product
from pathlib import Path
from typing import Any, ClassVar, Literal, Protocol, TypeAlias, cast

from vibemem.base import files
from vibemem.base.quoting import shell_line
from vibemem.setup.jsonc import KeyPath
from vibemem.setup.launcher import Launcher, is_carried
from vibemem_providers.integration import Hooks, McpEntry
from vibemem_providers.model import Json

Part: TypeAlias = Literal["server", "hooks", "recall", "only-memory"]
"""What an entry belongs to. Each but the server has the name of its flag."""

_OWN_HOOK = r"""(?i)vibemem(?:\.exe)?["']? ["']?hook["']? ["']?{}\b"""


class Syntax(Protocol):
    """The `jsonc` and `toml` modules."""

    def load(self, text: str, /) -> Any: ...
    def put(self, text: str, path: KeyPath, value: Any) -> str: ...
    def drop(self, text: str, path: KeyPath) -> str: ...


@dataclass
class Document:
    syntax: Syntax
    text: str

    def get(self, path: KeyPath, shape: type[dict[str, Any]] | type[list[Any]]) -> Any:
        """None if it is missing. Raises ValueError if something else is in its place."""
        value = self.syntax.load(self.text)
        for depth, key in enumerate(path):
            _expect(value, dict, path[:depth])
            if key not in value:
                return None
            value = value[key]
        _expect(value, shape, path)
        return value

    def put(self, path: KeyPath, value: Any) -> None:
        self.text = self.syntax.put(self.text, path, value)

    def drop(self, path: KeyPath) -> None:
        self.text = self.syntax.drop(self.text, path)


def _expect(value: Any, shape: type, path: KeyPath) -> None:
    if not isinstance(value, shape):
        place = f"`{'.'.join(map(str, path))}`" if path else "its content"
        raise ValueError(f"{place} should be {'a list' if shape is list else 'a set of keys and values'}")


@dataclass(frozen=True)
class Server:
    """The MCP server. What the person has added to the entry, such as a timeout or approvals, stays."""

    form: McpEntry
    part: ClassVar[Part] = "server"

    @property
    def path(self) -> tuple[str, str]:
        return self.form.table, "vibemem"

    def read(self, document: Document) -> list[Json]:
        return [self._shown(document, place) for place in self._places(document)]

    def add(self, document: Document, launcher: Launcher) -> None:
        for place in self._places(document) or [self.path]:
            self._put(document, place, launcher)

    def remove(self, document: Document) -> None:
        while places := self._places(document):
            document.drop(places[0])

    def has_additions(self, document: Document) -> bool:
        return any(self._shown(document, place) != document.get(place, dict) for place in self._places(document))

    def _places(self, document: Document) -> list[KeyPath]:
        """Where it is listed."""
        others = [(*self.form.other_table, "vibemem")] if self.form.other_table else []
        return [place for place in (self.path, *others) if document.get(place, dict) is not None]

    def _shown(self, document: Document, place: KeyPath) -> Json:
        """Only the fields that vibemem writes: the others may be secrets."""
        entry = document.get(place, dict)
        shown = {key: entry[key] for key in (*self.form.defaults, "command", "args") if key in entry}
        env = {name: value for name, value in self._env(document, place).items() if is_carried(name) or name == "PATH"}
        return shown | {self.form.env_key: env} if env else shown

    def _put(self, document: Document, place: KeyPath, launcher: Launcher) -> None:
        program, *args = launcher.command("mcp")
        fields: Json = {"command": program, "args": args} if self.form.has_args else {"command": [program, *args]}
        env = {name: value for name, value in self._env(document, place).items() if not is_carried(name)}
        env |= launcher.environment
        if env != self._env(document, place):
            fields[self.form.env_key] = env
        if (entry := document.get(place, dict)) is None:
            document.put(place, {**self.form.defaults, **fields})
            return
        for key, value in fields.items():
            if entry.get(key) != value:
                document.put((*place, key), value)

    def _env(self, document: Document, place: KeyPath) -> Json:
        return document.get((*place, self.form.env_key), dict) or {}


@dataclass(frozen=True)
class Hook:
    form: Hooks
    event: str
    moment: str
    """What follows `vibemem hook`."""
    agent: str

    @property
    def part(self) -> Part:
        if self.form.records and self.moment == "end":
            return "server"
        return "recall" if self.moment == "prompt" else "hooks"

    @property
    def former_event(self) -> str | None:
        """Where an earlier release put this hook. Adding it moves it from there."""
        return self.form.former_start if self.moment == "start" else None

    @property
    def path(self) -> tuple[str, str]:
        return "hooks", self.event

    def read(self, document: Document) -> list[Json]:
        """One that is still under the former event says so."""
        key = self.form.command_key
        former = [{key: hook[key], "event": self.former_event} for _, hook in self._own(document, self.former_event)]
        return former + [{key: hook[key]} for _, hook in self._own(document, self.event)]

    def add(self, document: Document, launcher: Launcher) -> None:
        words = launcher.whole_command("hook", self.moment, self.agent)
        fields = {self.form.command_key: shell_line(words)}
        if self.form.shell_key and sys.platform == "win32":
            fields[self.form.shell_key] = "powershell"
        self._drop(document, self.former_event)
        if own := list(self._own(document, self.event)):
            # In its place, because some agents remember by position which hooks are trusted.
            for (path, hook), (key, value) in product(own, fields.items()):
                if hook.get(key) != value:
                    document.put((*path, key), value)
            return
        if not (self.form.grouped or self.form.bare) and "version" not in document.get((), dict):
            document.put(("version",), 1)
        hook = fields if self.form.bare else {"type": "command", **fields}
        end = len(document.get(self.path, list) or ())
        document.put((*self.path, end), {"hooks": [hook]} if self.form.grouped else hook)

    def remove(self, document: Document) -> None:
        self._drop(document, self.former_event)
        self._drop(document, self.event)

    def _drop(self, document: Document, event: str | None) -> None:
        for path, _ in reversed(list(self._own(document, event))):
            document.drop(path)

    def _own(self, document: Document, event: str | None) -> Iterator[tuple[KeyPath, Json]]:
        if event is None:
            return
        own = _OWN_HOOK.format(self.moment)
        for number, item in enumerate(document.get(("hooks", event), list) or ()):
            match item:
                case {"hooks": [*group]}:
                    hooks: dict[KeyPath, Any] = {(number, "hooks", inner): hook for inner, hook in enumerate(group)}
                case _:
                    hooks = {(number,): item}
            for place, hook in hooks.items():
                if isinstance(hook, dict) and re.search(own, str(hook.get(self.form.command_key))):
                    yield ("hooks", event, *place), hook


@dataclass(frozen=True)
class Switch:
    """A setting that vibemem turns off. A record beside the file says what it was, and so that vibemem did it."""

    file: Path
    path: tuple[str, ...]
    only_if_set: bool = False
    part: ClassVar[Part] = "only-memory"

    @property
    def record(self) -> Path:
        return self.file.with_name(f"{self.file.name}.vibemem-{self.path[-1]}")

    def read(self, document: Document) -> list[bool]:
        return [False] if self.record.is_file() and self.state(document) == {"value": False} else []

    def state(self, document: Document) -> Json:
        """Its `value`, or else the keys of the outermost thing that is `absent`."""
        for depth, key in enumerate(self.path):
            if key not in (table := document.get(self.path[:depth], dict)):
                return {"absent": list(self.path[: depth + 1])}
        if not isinstance(value := table[key], bool):
            raise ValueError(f"`{'.'.join(self.path)}` should be true or false")
        return {"value": value}

    def add(self, document: Document, launcher: Launcher) -> None:
        state = self.state(document)
        if state.get("value", not self.only_if_set):
            place = tuple(state.get("absent", self.path))
            document.put(place, self._off_at(place))

    def remove(self, document: Document) -> None:
        if not self.read(document):
            return
        if absent := tuple(self.recorded().get("absent", ())):
            is_all_ours = absent != self.path and document.get(absent, dict) == self._off_at(absent)
            document.drop(absent if is_all_ours else self.path)
        else:
            document.put(self.path, True)

    def keep_record(self, before: Document) -> None:
        self.record.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        files.write_text(self.record, json.dumps(self.state(before)))

    def recorded(self) -> Json:
        states: list[Json] = [{"absent": list(self.path[: depth + 1])} for depth in range(len(self.path))]
        with suppress(ValueError):
            if (state := json.loads(self.record.read_bytes())) in [*states, {"value": True}]:
                return dict(state)
        raise ValueError(f"{self.record.name}, which says what `{self.path[-1]}` was, is damaged and must be deleted")

    def _off_at(self, place: tuple[str, ...]) -> Any:
        return reduce(lambda inner, key: {key: inner}, reversed(self.path[len(place) :]), cast(Any, False))


Entry = Server | Hook | Switch
