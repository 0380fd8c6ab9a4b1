"""Turning filters into a condition on the server's sessions, named `s`. They mean what they do in store/filters.py."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from vibemem import projects
from vibemem.base import times
from vibemem.base.errors import InvalidInputError, NotFoundError
from vibemem.base.filters import Filters
from vibemem.base.typed import bare_id, sessions_named
from vibemem.exclusion import Exclusions
from vibemem.store import filters as local
from vibemem.store.addresses import KINDS
from vibemem.store.filters import Selection
from vibemem.store.marks import tags_in
from vibemem.team.sql.server import Server
from vibemem_providers.registry import installed

_PLACE = "concat(s.cwd, chr(10), s.project_path, chr(10), s.remote)"
_PROVIDER = "split_part(s.id, ':', 1)"
_FAMILY = """s.key IN (WITH RECURSIVE family AS (
                 SELECT key, member, id FROM vibemem.session s WHERE {}
                 UNION SELECT s.key, s.member, s.id FROM vibemem.session s JOIN family
                       ON (s.member, s.parent) = (family.member, family.id))
             SELECT key FROM family)"""
_VALUES = {
    "id": "s.id",
    "provider": _PROVIDER,
    "host": "s.host",
    "branch": "unnest(branches)",
    "model": "unnest(models)",
    "tag": "unnest(tags)",
}


class Place(NamedTuple):
    cwd: str
    project_path: str
    remote: str


class Selector:
    """It remembers what it has asked the server, so make one for each transaction."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._known: dict[str, list[str]] = {}

    @staticmethod
    def knows(name: str, value: str) -> bool:
        """Whether it has the form of a filter. `file:///x` is text."""
        return name in ("member", *Filters.__annotations__) and not value.startswith("//")

    def is_filter(self, name: str, value: str) -> bool:
        """As at home, only a value that names something known makes `name:value` a filter."""
        if name == "starred":
            return value == "true"
        if not self.knows(name, value):
            return False
        if name == "member":
            return bool(self._server.value("SELECT TRUE FROM vibemem.member WHERE lower(name) = lower(%s)", value))
        selection = Selection()
        try:
            self.narrow(selection, name, [value])
        except times.AmbiguousAgeError:
            raise
        except (InvalidInputError, NotFoundError):
            return False
        is_any = f"SELECT TRUE FROM vibemem.session s WHERE {selection.where} LIMIT 1"
        return name in ("provider", "kind", "since", "until") or bool(self._server.value(is_any, *selection.values))

    def narrow(self, selection: Selection, name: str, values: Sequence[Any]) -> None:
        """To what passes any of a filter's values."""
        match name:
            case "kind":
                selection.kinds &= frozenset(local.checked(name, values, KINDS))
            case "provider":
                # A refusal lists them, and no error may quote what a teammate wrote.
                known = sorted({*installed().providers, *(it for it in self._values(name) if it in ",".join(values))})
                selection.require(f"{_PROVIDER} = ANY (%s)", local.checked(name, values, known))
            case "member" | "host":
                selection.require(f"lower(s.{name}) = ANY (%s)", [value.lower() for value in values])
            case "branch":
                selection.require("s.branches && %s::text[]", list(values))
            case "model":
                selection.require("s.models && %s::text[]", local.models_named(values, self._values(name)))
            case "project" if projects.ALL not in values:
                tests = [_is_in_project(value.strip()) for value in values]
                self.require_place(selection, lambda place: any(test(place) for test in tests))
            case "file":
                patterns = [_as_like(glob) for value in values for glob in local.file_globs(value)]
                is_touched = (
                    "EXISTS (SELECT FROM unnest(s.files) f WHERE '/' || replace(f, chr(92), '/') LIKE ANY (%s))"
                )
                selection.require(is_touched, patterns)
            case "session":
                selection.require(_FAMILY.format("s.key = ANY (%s::int[])"), [self.named(value) for value in values])
            case "starred":
                selection.require(_FAMILY.format("s.starred"))
            case "tag":
                wanted = tuple(f"{tag.casefold()}/" for tag in tags_in(values))
                tags = [tag for tag in self._values(name) if f"{tag.casefold()}/".startswith(wanted)]
                selection.require(_FAMILY.format("s.tags && %s::text[]"), tags)
            case "since":
                selection.since = max(times.parse_period(values[-1])[0], selection.since or 0)
                selection.require("s.updated >= %s", selection.since)
            case "until":
                selection.until = min(times.parse_period(values[-1])[1], selection.until or 1 << 62)
                selection.require("s.started <= %s", selection.until)

    def require_place(self, selection: Selection, passes: Callable[[Place], bool]) -> None:
        selection.require(f"{_PLACE} = ANY (%s::text[])", [text for text, place in self._places if passes(place)])

    def leave_out(self, selection: Selection, rules: Exclusions | None, ids: Iterable[str]) -> None:
        """What the user's `exclude` covers, and these sessions, with their sub-agents."""
        covered = [text for text, place in self._places if _is_covered(rules, place)] if rules else []
        named = filter(rules.names, self._values("id")) if rules and rules.sessions else ()
        if (ids := [*ids, *named]) or covered:
            is_named = f"s.id = ANY (%s::text[]) OR {_PLACE} = ANY (%s::text[])"
            selection.require(f"NOT {_FAMILY.format(is_named)}", ids, covered)

    def starting_with(self, prefix: str, member: str | None = None) -> list[tuple[int, str]]:
        """Keys and ids, by the rules of `typed.sessions_named`. Of one id, the first that was shared comes first."""
        found = self._server.rows(
            """SELECT key, id FROM vibemem.session
               WHERE strpos(lower(id), lower(%s)) > 0 AND member = coalesce(%s, member) ORDER BY key""",
            bare_id(prefix).partition("/")[0],
            member,
        )
        named = set(sessions_named(prefix, {id for _, id in found}))
        return [(key, id) for key, id in found if id in named]

    def named(self, typed: str) -> int:
        """The key of the session that `SESSION` or `MEMBER@SESSION` names."""
        member, _, prefix = bare_id(typed).rpartition("@")
        found = self.starting_with(prefix, member) if member else []
        if not (found := found or self.starting_with(typed)):
            raise NotFoundError(f"No session starts with {typed!r}, here or in the team. `vibemem search` shows ids.")
        if (count := len({id for _, id in found})) > 1:  # not listed, since an id can say anything
            raise NotFoundError(f"{count} sessions of the team start with {typed!r}. Give more of the id.")
        return found[0][0]

    def _values(self, name: str) -> list[str]:
        if name not in self._known:
            found = self._server.column(f"SELECT DISTINCT {_VALUES[name]} FROM vibemem.session s")
            self._known[name] = list(filter(None, found))
        return self._known[name]

    @cached_property
    def _places(self) -> list[tuple[str, Place]]:
        rows = self._server.rows(f"SELECT DISTINCT {_PLACE}, cwd, project_path, remote FROM vibemem.session s")
        return [(text, Place._make(part or "" for part in parts)) for text, *parts in rows]


def _is_covered(rules: Exclusions, place: Place) -> bool:
    return rules.covers(place.cwd, place.project_path, remote=place.remote, foreign=True)


def is_of(folder: projects.Place) -> Callable[[Place], bool]:
    spellings = (folder.project_path, folder.checkout)
    return lambda it: any(projects.same(it.project_path, it.remote, path, folder.remote) for path in spellings)


def _is_in_project(name: str) -> Callable[[Place], bool]:
    """A name is the repository's too, since each member calls the folder what they like."""
    rules, folder = local.project_rules(name)
    is_same = is_of(folder) if folder else lambda it: f"/{it.remote}".endswith(f"/{projects.remote_name(name)}")
    return lambda it: is_same(it) or projects.matches(rules, it.cwd, it.project_path)


def _as_like(glob: str) -> str:
    return re.sub(r"[%_\\]", r"\\\g<0>", glob).replace("[[]", "[").replace("*", "%").replace("?", "_")
