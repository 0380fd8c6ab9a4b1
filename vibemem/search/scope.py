"""Which sessions and messages a search may return."""

from collections.abc import Iterable, Sequence, Set
from itertools import filterfalse
from typing import Any, NamedTuple, cast

from vibemem import times
from vibemem.errors import InvalidInputError
from vibemem.filters import Filters
from vibemem.search import weights
from vibemem.store import sessions
from vibemem.store.addresses import KIND_BITS, KINDS, SESSION_SHIFT, SLOT_MASK, TABLE_BITS, TOOL_BIT
from vibemem.store.belonging import Condition
from vibemem.store.database import Database
from vibemem.store.filters import known_values, select
from vibemem.store.lists import IN_LIST, as_json
from vibemem.store.table import from_rows

_LENGTH = f"talk + {weights.TOOL_SHARE} * (messages - talk)"
# Claude Code and OpenCode name a fork after the original's title or first prompt, with a mark at the end.
_INHERITS_TITLE = "fork.title = elder.title OR fork.title LIKE '% (branch%)' OR fork.title LIKE '% (fork%)'"


class Facts(NamedTuple):
    """What ranking needs to know of a session."""

    length: float
    """In turns of conversation, of which a tool message is a fraction."""
    started: int | None
    updated: int | None


class Scope:
    def __init__(
        self,
        db: Database,
        *all_of: Filters,
        none_of: Iterable[tuple[str, str]] = (),
        without: Iterable[str] = (),
        within: Condition | None = None,
    ) -> None:
        self._db = db
        self.selection = select(db, *all_of)
        for named in none_of:
            self.selection.rule_out(select(db, as_filters([named])))
        self.is_filtered = bool(self.selection.conditions) or not self.has_every_kind
        if within:
            self.selection.require_any([within])
        if ids := list(without):
            self.selection.require(
                """s.id NOT IN (WITH RECURSIVE family (id) AS (
                       SELECT value FROM json_each(?)
                       UNION SELECT session.id FROM family JOIN copy ON copy.parent = family.id
                                                           JOIN session ON session.key = copy.session)
                   SELECT id FROM family)""",
                as_json(ids),
            )
        self.facts: dict[int, Facts] = {}
        """Of the sessions that have been let in."""
        self.automated: set[int] = set()
        """Those of them that are sub-agents, or runs with nobody at the keyboard."""
        self.with_inherited_title: set[int] = set()
        self._judged: set[int] = set()
        self._refused: set[int] = set()
        self._copied: dict[int, list[tuple[int, int]]] = {}
        self._in_time: dict[int, set[int]] = {}
        self._kind_bits = {KIND_BITS[kind] for kind in self.selection.kinds}

    @property
    def has_every_kind(self) -> bool:
        return len(self.selection.kinds) == len(KINDS)

    @property
    def tables(self) -> list[str]:
        """The full-text tables that hold the kinds asked for."""
        sorts = {bits & TOOL_BIT for bits in self._kind_bits}
        return [table for table, bit in TABLE_BITS.items() if bit in sorts]

    def admit(self, keys: Iterable[int]) -> set[int]:
        """Those of `keys` that pass the filters."""
        keys = set(keys)
        return keys - self.refuse(keys)

    def refuse(self, keys: Set[int]) -> set[int]:
        """The others, which are mostly few."""
        if new := set(filterfalse(self._judged.__contains__, keys)):
            rows = self._passing(f"s.key, parent IS NOT NULL OR headless IS 1, {_LENGTH}, started, updated", new)
            self.facts.update(zip([row[0] for row in rows], from_rows(Facts, [row[2:] for row in rows]), strict=True))
            self.automated.update([row[0] for row in rows if row[1]])
            self._note_copied_text(new & self.facts.keys())
            self._refused |= new.difference(self.facts)
            self._judged |= new  # last, because the scope outlives a search that is interrupted
        return set(keys & self._refused)

    def newest(self) -> list[int]:
        return sessions.newest_keys(self._db, self.selection)

    def to_be_sifted(self, admitted: Set[int]) -> list[int]:
        """The sessions of which some messages may not count."""
        by_message = not self.has_every_kind or self.selection.since or self.selection.until
        return list(admitted if by_message else admitted & self._copied.keys())

    def sift(self, session: int, addresses: Sequence[int], *, copies: bool = False) -> Sequence[int]:
        """Those of an admitted session's messages that pass the filters and, unless `copies`, were first said there."""
        if not self.has_every_kind:
            addresses = [address for address in addresses if address & (TOOL_BIT | SLOT_MASK) in self._kind_bits]
        for first, last in () if copies else self._copied.get(session, ()):
            addresses = [address for address in addresses if not first <= address <= last]
        if self.selection.since or self.selection.until:
            timely = self._timely(session)
            addresses = addresses if timely is None else [address for address in addresses if address in timely]
        return addresses

    def opening(self, session: int) -> int:
        """The message to show where none matched: the first that passes the filters, and of conversation if any is."""
        select = "SELECT address FROM message WHERE address >= ? AND address < ? ORDER BY address LIMIT ?"
        bounds = session << SESSION_SHIFT, (session + 1) << SESSION_SHIFT
        addresses = self._db.column(select, *bounds, -1 if self.is_filtered else 1)
        return (self.sift(session, addresses, copies=True) or addresses)[0]

    def _passing(self, columns: str, keys: Iterable[int]) -> list[Any]:
        select = f"SELECT {columns} FROM active_session s WHERE s.key {IN_LIST} AND {self.selection.where}"
        return self._db.rows(select, as_json(keys), *self.selection.values)

    def _note_copied_text(self, keys: set[int]) -> None:
        """A fork keeps its copy of the text when the filters hide the session that first said it."""
        rows = self._db.rows(
            f"""SELECT copied.session, first, last, {_INHERITS_TITLE}, origin FROM copied
                CROSS JOIN session fork ON fork.key = copied.session CROSS JOIN session elder ON elder.key = origin
                WHERE copied.session {IN_LIST}""",
            as_json(keys),
        )
        origins = {key for (key,) in self._passing("s.key", {row[-1] for row in rows})} if rows else set()
        for session, first, last, same_title, origin in rows:
            if origin in origins:
                self._copied.setdefault(session, []).append((first, last))
                if same_title:
                    self.with_inherited_title.add(session)

    def _timely(self, session: int) -> set[int] | None:
        """None if the whole session lies within the dates."""
        since, until, facts = self.selection.since or 0, self.selection.until or 1 << 62, self.facts[session]
        if since <= (facts.started or since) and (facts.updated or until) <= until:
            return None
        if session not in self._in_time:
            select = "SELECT address FROM message WHERE session = ? AND coalesce(time BETWEEN ? AND ?, TRUE)"
            self._in_time[session] = set(self._db.column(select, session, since, until))
        return self._in_time[session]


def is_filter(db: Database, name: str, value: str) -> bool:
    """Whether `name:value` in a query names something known. `host:localhost` and `file:///x` are text."""
    if name not in Filters.__annotations__ or (name == "file" and value.startswith("//")):
        return False
    if name in ("provider", "kind"):
        return set(value.lower().split(",")) <= set(known_values(db, name))
    try:
        if name in ("since", "until"):
            return bool(times.parse_period(value))
        return selects_any(db, name, value)
    except times.AmbiguousAgeError:
        raise
    except InvalidInputError:
        return False


def selects_any(db: Database, name: str, value: str) -> bool:
    return bool(sessions.newest_keys(db, select(db, cast(Filters, {name: value})), limit=1))


def as_filters(named: Iterable[tuple[str, str]]) -> Filters:
    filters: dict[str, Any] = {}
    for name, value in named:
        filters[name] = value if name in ("since", "until") else [*filters.get(name, ()), value]
    return cast(Filters, filters)
