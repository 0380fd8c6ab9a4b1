"""From a name to a note, and from filters to a condition on notes."""

import os
from collections.abc import Iterable, Sequence
from typing import Any, TypedDict

from vibemem import projects
from vibemem.base import times
from vibemem.base.errors import NotFoundError
from vibemem.base.typed import unquoted
from vibemem.notes.context import NoteContext
from vibemem.notes.models import KINDS, STATES, check_choice
from vibemem.notes.names import slugify
from vibemem.notes.scopes import GLOBAL
from vibemem.notes.sql.expressions import LIVING
from vibemem.store.database import Database
from vibemem.store.filters import Selection
from vibemem.store.lists import IN_LIST, as_json
from vibemem.text.clean import one_line

_SHORTEST_PREFIX = 4
_ID_AS_SHOWN = 8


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


_STATE_CONDITIONS = {state: f"{LIVING} AND state = '{state}' AND NOT {{expired}}" for state in STATES} | {
    "candidate": f"{LIVING} AND (state = 'candidate' OR withheld) AND NOT {{expired}}",
    "archived": f"{LIVING} AND state = 'archived'",
    "expired": f"{LIVING} AND {{expired}}",
    "clash": "NOT deleted AND clashes != ''",
    "deleted": "deleted",
    "any": LIVING,
}
STATE_FILTERS = tuple(_STATE_CONDITIONS)


def as_given(value: str | Sequence[str] | None) -> list[str]:
    """For what will be stored: cleaning it before the sanitizer does could hide a secret."""
    return [item for item in ([value] if isinstance(value, str) else value or ()) if item]


def listed(value: str | Sequence[str] | None) -> list[str]:
    return [one_line(item) for item in as_given(value)]


def select(context: NoteContext, filters: NoteFilters) -> Selection:
    if unknown := filters.keys() - NoteFilters.__annotations__.keys():
        raise TypeError(f"There is no filter {min(unknown)!r}. Use {', '.join(NoteFilters.__annotations__)}.")
    selection = Selection()
    states = _choices("state", filters.get("state"), STATE_FILTERS) or ["active", "candidate"]
    expired = f"coalesce(expires <= {times.now()}, FALSE)"
    selection.require("(" + " OR ".join(_STATE_CONDITIONS[state].format(expired=expired) for state in states) + ")")
    if filters.get("only_global"):
        selection.require("project = ''")
    elif projects.ALL not in (named := _projects(context, filters)):
        scopes = [scope for name in named for scope in context.scopes_named(name)] if named else context.scopes
        selection.require(f"+project {IN_LIST}", as_json([GLOBAL, *scopes]))
    if kinds := _choices("kind", filters.get("kind"), KINDS):
        selection.require(f"kind {IN_LIST}", as_json(kinds))
    for sort, values in (("tag", filters.get("tag")), ("author", filters.get("author"))):
        if wanted := [value.lstrip("#").lower() for value in listed(values)]:
            selection.require(  # `inbox` covers the nested tag `inbox/to-read`
                f"""key IN (SELECT note FROM note_label AS label, json_each(?) AS wanted
                            WHERE sort = '{sort}' AND instr(label.value || '/', wanted.value || '/') = 1)""",
                as_json(wanted),
            )
    if files := listed(filters.get("file")):
        selection.require(
            """key IN (SELECT note FROM note_label, json_each(?) AS file WHERE sort = 'file'
                       AND instr('//' || note_label.value || '/', file.value))""",
            as_json(_path_pattern(context, file) for file in files),
        )
    if since := filters.get("since"):
        selection.require("updated >= ?", times.parse_period(since)[0])
    if until := filters.get("until"):
        selection.require("created <= ?", times.parse_period(until)[1])
    return selection


def ids(context: NoteContext, filters: NoteFilters, *, with_global: bool = True) -> list[str]:
    """Of the notes that pass the filters. The global notes pass any project's, unless `with_global` is False."""
    selection = select(context, filters)
    if not with_global:
        selection.require("project != ''")
    return context.db.column(f"SELECT id FROM note WHERE {selection.where}", *selection.values)


def _projects(context: NoteContext, filters: NoteFilters) -> list[str]:
    return listed(filters.get("project")) or listed(projects.ALL if filters.get("all_projects") else context.within)


def resolve(context: NoteContext, name: str, among: str = "NOT deleted") -> str:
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
    if len(name) >= _SHORTEST_PREFIX and context.db.value("SELECT 1 FROM note_aside WHERE instr(id, ?) = 1", name):
        raise NotFoundError(f"Note {name} is kept aside, because an `exclude` rule covers it.")
    raise NotFoundError(f"There is no note {name[:80]!r}. `vibemem note list` and `vibemem note search` show them.")


def candidates(
    context: NoteContext, name: str, among: str = "NOT deleted", scopes: Sequence[str] | None = None
) -> list[str]:
    """The best matches. Those of the project, which `scopes` may name, and global ones come before the rest."""
    name = unquoted(one_line(name)).lower().removeprefix("note:")
    prefix = name if len(name) >= _SHORTEST_PREFIX and name.isalnum() else "-"
    rows = context.db.rows(
        f"""WITH named (key, closeness) AS (
                SELECT key, 0 FROM note WHERE id = ?1
                UNION ALL SELECT key, 1 FROM note WHERE slug = ?2
                UNION ALL SELECT note, iif(sort = 'alias', 2, 3) FROM note_label
                          WHERE sort IN ('alias', 'former') AND value = ?2
                UNION ALL SELECT key, 4 FROM note WHERE id >= ?1 AND id < ?1 || 'g')
            SELECT id, project, min(closeness), superseded OR twin_of NOT NULL FROM named JOIN note USING (key)
            WHERE {among} GROUP BY id""",
        prefix,
        slugify(name),
    )
    own = context.scopes if scopes is None else scopes

    def rank(project: str, closeness: int, is_replaced: bool) -> tuple[int, ...]:
        if closeness in (0, 4):  # an id means the same everywhere
            return (closeness,)
        return 1, project != GLOBAL and project not in own, closeness, is_replaced, project == GLOBAL

    # A few hex digits may be a word, so it takes more of an id to name a note that is out of reach.
    ranks = {
        id: rank(project, *rest)
        for id, project, *rest in rows
        if context.reaches(project) or (len(prefix) >= _ID_AS_SHOWN and id.startswith(prefix))
    }
    return [id for id in ranks if ranks[id] == min(ranks.values())]


def citing_sessions(db: Database, sessions: Iterable[str]) -> list[str]:
    """The notes, deleted ones too, of which any revision cites a message of these sessions."""
    return db.column(
        f"""SELECT DISTINCT note FROM note_revision
            JOIN json_each(iif(json_valid(body), body, '{{}}'), '$.messages') AS cited
            WHERE cited.value ->> 0 {IN_LIST} ORDER BY note""",
        as_json(sessions),
    )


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
