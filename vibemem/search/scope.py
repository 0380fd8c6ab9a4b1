"""Which sessions and messages a search may return."""

from collections.abc import Iterable, Sequence
from typing import Any, cast

from vibemem.base import times
from vibemem.base.errors import InvalidInputError, NotFoundError
from vibemem.base.filters import Filters
from vibemem.base.session import DOCUMENT
from vibemem.search.sql import archive
from vibemem.store import sessions
from vibemem.store.addresses import KIND_BITS, KINDS, SLOT_MASK, TABLE_BITS, TOOL_BIT
from vibemem.store.belonging import Condition
from vibemem.store.database import Database
from vibemem.store.filters import known_values, select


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
        if any(filters.get("kind") for filters in all_of):  # a section is no turn of any kind
            self.selection.rule_out(select(db, {"provider": DOCUMENT}))
        self.has_every_kind = len(self.selection.kinds) == len(KINDS)
        self.is_filtered = bool(self.selection.conditions) or not self.has_every_kind
        if within:
            self.selection.require_any([within])
        if ids := list(without):
            archive.leave_out(self.selection, ids)
        self.facts: dict[int, archive.Facts] = {}
        """Of the sessions that have been let in."""
        self.with_inherited_title: set[int] = set()
        self._judged: set[int] = set()
        self._copied: dict[int, list[tuple[int, int]]] = {}
        self._in_time: dict[int, set[int]] = {}
        self._kind_bits = {KIND_BITS[kind] for kind in self.selection.kinds}

    @property
    def tables(self) -> list[str]:
        """The full-text tables that hold the kinds asked for."""
        sorts = {bits & TOOL_BIT for bits in self._kind_bits}
        return [table for table, bit in TABLE_BITS.items() if bit in sorts]

    def admit(self, keys: Iterable[int]) -> set[int]:
        """Those of `keys` that pass the filters."""
        keys = set(keys)
        if new := keys - self._judged:
            self._judged |= new
            self.facts |= archive.facts(self._db, self.selection, new)
            self._note_copied_text(new & self.facts.keys())
        return keys & self.facts.keys()

    def newest(self) -> list[int]:
        return sessions.newest_keys(self._db, self.selection, among="active_entry")

    def newness(self, session: int) -> tuple[int, str]:
        """Breaks ties among admitted sessions, in the same way on every machine."""
        facts = self.facts[session]
        return facts.updated or 0, facts.id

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
        addresses = archive.addresses(self._db, session, None if self.is_filtered else 1)
        return (self.sift(session, addresses, copies=True) or addresses)[0]

    def _note_copied_text(self, keys: set[int]) -> None:
        """A fork keeps its copy of the text when the filters hide the session that first said it."""
        rows = archive.copied_text(self._db, keys)
        origins = archive.facts(self._db, self.selection, {origin for _, origin, *_ in rows})
        for session, origin, first, last, same_title in rows:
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
            self._in_time[session] = set(archive.addresses_between(self._db, session, since, until))
        return self._in_time[session]


def is_filter(db: Database, name: str, value: str) -> bool:
    """Whether `name:value` in a query names something known. `host:localhost` and `file:///x` are text."""
    if name not in Filters.__annotations__ or (name == "file" and value.startswith("//")):
        return False
    if name == "starred":
        return value == "true"
    if name in ("provider", "kind"):
        return set(value.lower().split(",")) <= set(known_values(db, name))
    try:
        if name in ("since", "until"):
            return bool(times.parse_period(value))
        return selects_any(db, name, value)
    except times.AmbiguousAgeError:
        raise
    except (InvalidInputError, NotFoundError):
        return False


def selects_any(db: Database, name: str, value: str) -> bool:
    return bool(sessions.newest_keys(db, select(db, cast(Filters, {name: value})), limit=1, among="active_entry"))


def as_filters(named: Iterable[tuple[str, str]]) -> Filters:
    filters: dict[str, Any] = {}
    for name, value in named:
        filters[name] = value if name in ("since", "until") else [*filters.get(name, ()), value]
    return cast(Filters, filters)
