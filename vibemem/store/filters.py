"""Turning filters into a condition on sessions."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from vibemem import projects
from vibemem.base import times
from vibemem.base.errors import InvalidInputError
from vibemem.base.filters import Filters
from vibemem.base.session import DOCUMENT
from vibemem.store import belonging, marks
from vibemem.store.addresses import KINDS
from vibemem.store.belonging import Condition
from vibemem.store.database import Database
from vibemem.store.ids import resolve_known
from vibemem.store.lists import IN_LIST, as_json
from vibemem.store.tombstones import with_descendants
from vibemem.text.clean import clean
from vibemem_providers.registry import installed

_LONGEST_VALUE = 4096
_EVER = "SELECT session FROM environment JOIN copy ON copy.key = copy WHERE environment.{}"
_MODELS = "SELECT model FROM environment WHERE model NOT NULL UNION SELECT model FROM copy WHERE model NOT NULL"
_EARLIER = """SELECT DISTINCT environment.{0} FROM environment JOIN session ON shown = copy
              WHERE environment.{0} NOT NULL AND NOT hidden"""


@dataclass
class Selection:
    """A condition on `active_session` or `any_session` named `s`, and what the filters ask of single messages."""

    conditions: list[str] = field(default_factory=list)
    values: list[Any] = field(default_factory=list)
    kinds: frozenset[str] = frozenset(KINDS)
    since: int | None = None
    until: int | None = None
    branches: list[str] | None = None
    models: list[str] | None = None
    """The whole names that the filters let in, for what is counted by the request."""

    @property
    def where(self) -> str:
        return " AND ".join(self.conditions) or "TRUE"

    def require(self, condition: str, *values: Any) -> None:
        self.conditions.append(condition)
        self.values.extend(values)

    def require_any(self, conditions: Sequence[Condition]) -> None:
        alternatives = " OR ".join(condition for condition, _ in conditions)
        self.require(f"({alternatives})", *(value for _, values in conditions for value in values))

    def of_whole_sessions(self) -> "Selection":
        """With the kinds as a condition too: a session must have a message of one of them."""
        whole = Selection([*self.conditions], [*self.values])
        if len(self.kinds) < len(KINDS):
            slots = ", ".join("?" * len(self.kinds))
            whole.require(f"EXISTS (SELECT 1 FROM message WHERE session = s.key AND kind IN ({slots}))", *self.kinds)
        return whole

    def of_top_sessions(self, project: Condition, without: Sequence[str]) -> "Selection":
        top = Selection([*self.conditions], [*self.values], self.kinds)
        top.require_any([project])
        top.require(f"s.parent IS NULL AND s.id NOT {IN_LIST}", as_json(without))
        return top

    def rule_out(self, other: "Selection") -> None:
        """Leave out what a selection by one filter lets in."""
        if other.conditions:
            self.require(f"({other.where}) IS NOT TRUE", *other.values)
        else:
            self.kinds -= other.kinds


def select(db: Database, *all_of: Filters, listing: bool = False) -> Selection:
    """The sessions that pass every one of `all_of`. Raises InvalidInputError for a value that cannot be right.

    A sub-agent's work is part of its starred or tagged parent's, but a `listing` has only what bears the mark.
    """
    selection = Selection()
    for filters in all_of:
        if unknown := filters.keys() - Filters.__annotations__.keys():
            raise TypeError(f"There is no filter {min(unknown)!r}. Use {', '.join(Filters.__annotations__)}.")
        _narrow(db, selection, filters)
        for ids in _marked(db, filters):
            selection.require(f"s.id {IN_LIST}", as_json(ids if listing else with_descendants(db, ids)))
    return selection


def known_values(db: Database, name: str) -> list[str]:
    """What the `provider`, `kind`, `project`, `host`, `branch`, `model` or `tag` filter can match."""
    if name == "kind":
        return list(KINDS)
    if name == "provider":
        return sorted({*installed().providers, DOCUMENT, *db.column("SELECT DISTINCT provider FROM session")})
    if name == "tag":
        shown = marks.in_force(db, db.column("SELECT id FROM active_session"))
        return sorted({mark.value for mark in shown if mark.kind == marks.TAG})
    column = {"project": "project_path", "host": "host", "branch": "branch", "model": "model"}[name]
    values = db.column(f"SELECT DISTINCT {column} FROM active_entry WHERE {column} IS NOT NULL")
    if name in ("branch", "model"):
        values += db.column(_EARLIER.format(name))
    return sorted({projects.project_name(value) or value for value in values} if name == "project" else set(values))


def _narrow(db: Database, selection: Selection, filters: Filters) -> None:
    if providers := listed(filters.get("provider")):
        selection.require(
            f"s.provider {IN_LIST}", as_json(checked("provider", providers, known_values(db, "provider")))
        )
    if kinds := listed(filters.get("kind")):
        selection.kinds &= frozenset(checked("kind", kinds, KINDS))
    if hosts := listed(filters.get("host")):
        selection.require(f"(s.host COLLATE NOCASE {IN_LIST} OR s.host_id {IN_LIST})", as_json(hosts), as_json(hosts))
    if branches := listed(filters.get("branch")):
        _require_ever(selection, "branch", branches)
        selection.branches = branches
    if typed := listed(filters.get("model")):
        selection.models = models_named(typed, db.column(_MODELS))
        _require_ever(selection, "model", selection.models)
    if named := listed(filters.get("session")):
        selection.require(f"s.id {IN_LIST}", as_json(with_descendants(db, resolve_known(db, named, documents=True))))
    if (names := listed(filters.get("project"))) and projects.ALL not in names:
        selection.require_any([condition for name in names for condition in _in_project(db, name.strip())])
    if files := listed(filters.get("file")):
        selection.require(
            """s.key IN (SELECT session FROM message WHERE key IN (
                   SELECT message FROM touch, json_each(?)
                   WHERE '/' || replace(touch.path, '\\', '/') GLOB value))""",
            as_json([glob for file in files for glob in file_globs(file)]),
        )
    if since := filters.get("since"):
        selection.since = max(times.parse_period(since)[0], selection.since or 0)
        selection.require("s.updated >= ?", selection.since)
    if until := filters.get("until"):
        selection.until = min(times.parse_period(until)[1], selection.until or 1 << 62)
        selection.require("s.started <= ?", selection.until)


def _marked(db: Database, filters: Filters) -> Iterator[list[str]]:
    if filters.get("starred"):
        yield marks.starred(db)
    if tags := listed(filters.get("tag")):
        yield marks.tagged(db, tags)


def _require_ever(selection: Selection, column: str, values: list[str]) -> None:
    selection.require(f"(s.{column} {IN_LIST} OR s.key IN ({_EVER.format(column)} {IN_LIST}))", *[as_json(values)] * 2)


def models_named(typed: Sequence[str], used: Sequence[str]) -> list[str]:
    """`gpt-5` is not `gpt-5-mini` to someone who has used both."""
    models = []
    for name in (part.strip().lower() for each in typed for part in each.split(",") if part.strip()):
        exact = [model for model in used if name in (model.lower(), model.lower().rpartition("/")[2])]
        models += exact or [model for model in used if re.search(rf"\b{re.escape(name)}\b", model.lower())]
    return models


def project_rules(name: str) -> tuple[list[str], projects.Place | None]:
    """For `projects.matches`. A folder on this machine stands for its repository too, so `.` works in a worktree."""
    is_path = name in (".", "..") or name.startswith("~") or bool(re.search(r"[/\\]", name))
    is_relative = is_path and not re.match(r"[/\\~]|\.\.?(?:[/\\]|$)|[a-zA-Z]:", name)
    folder = projects.as_typed(name)
    if is_path and (os.path.isdir(folder) or not is_relative):
        place = projects.locate(folder)
        return [name, folder, projects.real_path(folder), place.project_path], place
    return [name, f"*/{name}"] if is_relative else [name], None


def _in_project(db: Database, name: str) -> Iterator[Condition]:
    rules, place = project_rules(name)
    if place:
        yield belonging.to_project(db, place)
    elif len(rules) > 1:  # the end of a path, or a git remote
        yield "'/' || s.remote GLOB ?", [f"*/{projects.remote_name(name)}"]
    folders = db.column("SELECT project_path FROM copy UNION SELECT cwd FROM copy")
    chosen = as_json([folder for folder in folders if projects.matches(rules, folder)])
    yield f"s.project_path {IN_LIST} OR s.cwd {IN_LIST}", [chosen, chosen]


def file_globs(file: str) -> list[str]:
    """The file itself, anything below it if it is a folder, and the same for its place in its repository."""
    paths = [os.path.expanduser(file).replace("\\", "/").removeprefix("./").rstrip("/")]
    if os.path.isabs(paths[0]):
        checkout = projects.locate(os.path.dirname(paths[0])).checkout
        if os.path.exists(os.path.join(checkout, ".git")):
            paths.append(os.path.relpath(paths[0], checkout).replace("\\", "/"))
    globs = [f"*/{path.lstrip('/').replace('[', '[[]')}" for path in paths]
    return [*globs, *(f"{glob}/*" for glob in globs)]


def checked(name: str, values: Sequence[str], known: Sequence[str]) -> list[str]:
    values = [part.strip().lower() for value in values for part in value.split(",")]
    for value in values:
        if value not in known:
            raise InvalidInputError(f"There is no {name} {value!r}. Use one of: {', '.join(known)}.")
    return values


def listed(value: str | Sequence[str] | None) -> list[str]:
    items = [value] if isinstance(value, str) else value or ()
    if any(item and len(item) > _LONGEST_VALUE for item in items):
        raise InvalidInputError(f"A filter's value has at most {_LONGEST_VALUE:,} characters.")
    return [clean(item) for item in items if item]
