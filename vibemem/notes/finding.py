"""From a name to a note, and from filters to the criteria that notes must meet."""

import os
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias, TypedDict

from vibemem import projects
from vibemem.base import times
from vibemem.base.errors import NotFoundError
from vibemem.base.typed import unquoted
from vibemem.notes.context import NoteContext
from vibemem.notes.models import KINDS, check_choice
from vibemem.notes.names import slugify
from vibemem.notes.scopes import GLOBAL
from vibemem.notes.sql import index, rows, selecting
from vibemem.notes.sql.selecting import STATE_FILTERS, Criteria
from vibemem.text.clean import one_line

_SHORTEST_PREFIX = 4
_ID_AS_SHOWN = 8

Among: TypeAlias = Literal["kept", "deleted", "all"]


class NoteFilters(TypedDict, total=False):
    """By default: the current project's notes and the global ones, less those that are archived or expired."""

    project: str | Sequence[str] | None
    """Other projects instead, by name, folder or git remote. `*` is all."""
    all_projects: bool
    only_global: bool
    kind: str | Sequence[str] | None
    state: str | Sequence[str] | None
    """Also `expired`, `clash`, `deleted` or `any`."""
    tag: str | Sequence[str] | None
    author: str | Sequence[str] | None
    """`person`, `agent`, `import`, or an agent's name."""
    file: str | Sequence[str] | None
    """A file that it cites, or a folder above one."""
    since: Any
    until: Any


def as_given(value: str | Sequence[str] | None) -> list[str]:
    """For what will be stored: cleaning it before the sanitizer does could hide a secret."""
    return [item for item in ([value] if isinstance(value, str) else value or ()) if item]


def listed(value: str | Sequence[str] | None) -> list[str]:
    return [one_line(item) for item in as_given(value)]


def criteria(context: NoteContext, filters: NoteFilters) -> Criteria:
    if unknown := filters.keys() - NoteFilters.__annotations__.keys():
        raise TypeError(f"There is no filter {min(unknown)!r}. Use {', '.join(NoteFilters.__annotations__)}.")
    since, until = filters.get("since"), filters.get("until")
    return Criteria(
        states=_choices("state", filters.get("state"), STATE_FILTERS) or ["active", "candidate"],
        scopes=_scopes(context, filters),
        kinds=_choices("kind", filters.get("kind"), KINDS),
        tags=_labels(filters.get("tag")),
        authors=_labels(filters.get("author")),
        files=[_path_pattern(context, file) for file in listed(filters.get("file"))],
        since=times.parse_period(since)[0] if since else None,
        until=times.parse_period(until)[1] if until else None,
    )


def ids(context: NoteContext, filters: NoteFilters, *, with_global: bool = True) -> list[str]:
    """Of the notes that pass the filters. The global notes pass any project's, unless `with_global` is False."""
    return selecting.newest(context.db, criteria(context, filters)._replace(with_global=with_global))


def _scopes(context: NoteContext, filters: NoteFilters) -> list[str] | None:
    if filters.get("only_global"):
        return []
    named = listed(filters.get("project")) or listed(projects.ALL if filters.get("all_projects") else context.within)
    if projects.ALL in named:
        return None
    return [scope for name in named for scope in context.scopes_named(name)] if named else context.scopes


def _labels(values: str | Sequence[str] | None) -> list[str]:
    return [value.lstrip("#").lower() for value in listed(values)]


def resolve(context: NoteContext, name: str, among: Among = "kept") -> str:
    """The id of the one note that `name` is the slug, an alias or the start of the id of."""
    found = candidates(context, name, among)
    if len(found) == 1:
        return found[0]
    if found:
        raise NotFoundError(f"{name!r} could be {len(found)} notes: {', '.join(found[:5])}. Give the id.")
    if among == "deleted" and candidates(context, name):
        raise NotFoundError(f"Note {name} is not deleted. `vibemem note list --state deleted` shows those that are.")
    if candidates(context, name, "deleted"):
        raise NotFoundError(f"Note {name} is deleted. `vibemem note restore {name}` brings it back.")
    if len(name) >= _SHORTEST_PREFIX and index.kept_aside(context.db, name):
        raise NotFoundError(f"Note {name} is kept aside, because an `exclude` rule covers it.")
    raise NotFoundError(f"There is no note {name[:80]!r}. `vibemem note list` and `vibemem note search` show them.")


def candidates(
    context: NoteContext, name: str, among: Among = "kept", scopes: Sequence[str] | None = None
) -> list[str]:
    """The best matches. Those of the project, which `scopes` may name, and global ones come before the rest."""
    name = unquoted(one_line(name)).lower().removeprefix("note:")
    prefix = name if len(name) >= _SHORTEST_PREFIX and name.isalnum() else "-"
    own = context.scopes if scopes is None else scopes

    def rank(row: rows.NoteRow, closeness: int) -> tuple[int, ...]:
        if closeness in (0, 4):  # an id means the same everywhere
            return (closeness,)
        is_global, is_replaced = row.project == GLOBAL, bool(row.superseded or row.twin_of)
        return 1, not is_global and row.project not in own, closeness, is_replaced, is_global

    # A few hex digits may be a word, so it takes more of an id to name a note that is out of reach.
    ranks = {
        row.id: rank(row, closeness)
        for row, closeness in rows.called(context.db, prefix, slugify(name))
        if among in ("all", "deleted" if row.deleted else "kept")
        if context.reaches(row.project) or (len(prefix) >= _ID_AS_SHOWN and row.id.startswith(prefix))
    }
    return [id for id in ranks if ranks[id] == min(ranks.values())]


def _choices(name: str, values: str | Sequence[str] | None, known: Sequence[str]) -> list[str]:
    chosen = [part.strip().lower() for value in listed(values) for part in value.split(",")]
    for value in chosen:
        check_choice(name, value, known)
    return chosen


def _path_pattern(context: NoteContext, file: str) -> str:
    """A path that is there is matched from the top of the project, and any other by its parts."""
    path = os.path.realpath(os.path.join(context.folder, os.path.expanduser(file)))
    if os.path.exists(path) or os.path.isabs(file):
        checkout = context.at(path if os.path.isdir(path) else os.path.dirname(path)).checkout
        top = context.checkout if path.startswith(os.path.join(context.checkout, "")) else checkout
        relative = os.path.relpath(path, top).replace(os.sep, "/")
        return "//" if relative == "." else f"//{relative}/"
    return "/" + file.replace("\\", "/").removeprefix("./").strip("/") + "/"
