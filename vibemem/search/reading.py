"""Reading the rowids that match an expression, and keeping them for the next search.

One who types searches for nearly the same words again and again. What is kept never changes a result.
"""

import re
from bisect import bisect_left
from collections import OrderedDict, deque
from functools import lru_cache, partial
from typing import NamedTuple, TypeAlias

import orjson

from vibemem.search.english import stem
from vibemem.search.scope import Scope
from vibemem.search.texts import Texts
from vibemem.store.addresses import SESSION_SHIFT
from vibemem.store.database import Database

_KEPT_ROWS = 400_000  # about 16 MB
_ROWS_PER_READING = 100  # what the bookkeeping weighs, so that empty readings cannot pile up
_KEPT_TERMS = 12
_KEPT_ANSWERS = 100
_CACHE_KB = 16_000  # the lists of the commonest words are walked at each keystroke
_PHRASE = re.compile(r'"([^"]*)"')

Addresses: TypeAlias = tuple[int, ...]
"""In order. The garbage collector soon stops looking at a tuple of numbers, and would walk a list for ever."""


class Totals(NamedTuple):
    sessions: int
    talk: int
    messages: int
    last_key: int


class Reading(NamedTuple):
    """Shared between searches, so never to be changed."""

    rows: int
    """How many messages match, whatever the scope."""
    found: dict[int, Addresses]
    """The addresses that the scope lets in, by session."""
    inherited: set[int]
    """Forks that match only in what they copied."""


class Reader:
    """Good for one scope and one state of the database."""

    def __init__(self, db: Database, scope: Scope) -> None:
        self.db, self.scope, self._state = db, scope, db.state()
        [totals] = db.rows("SELECT count(*), total(talk), total(messages), coalesce(max(key), 0) FROM session")
        self.totals = Totals(*map(int, totals))
        self._kept: OrderedDict[tuple[str, str, int, int], Reading] = OrderedDict()
        self._weight = 0
        self._absent: deque[tuple[str, str]] = deque(maxlen=_KEPT_ANSWERS)
        self._texts = Texts(db)
        self.estimates = lru_cache(_KEPT_TERMS)(lambda *term: dict[int, float]())
        """The place for `Postings.estimates` of a term that is read in a given way."""
        self.has_over = lru_cache(_KEPT_ANSWERS)(partial(_has_over, db))
        db.pragma("cache_size", -_CACHE_KB)

    def texts(self) -> Texts:
        """For the next search."""
        if self._texts.is_full:
            self._texts = Texts(self.db)
        return self._texts

    def serves(self, scope: Scope) -> bool:
        return self.db.state() == self._state and scope.selection == self.scope.selection

    def read(self, table: str, expression: str, start: int, stop: int) -> Reading:
        """The matches in the sessions from `start` up to `stop`."""
        key = table, _as_stems(expression), start, stop
        if key in self._kept:
            self._kept.move_to_end(key)
            return self._kept[key]
        self._kept[key] = reading = self._read(table, expression, start, stop)
        self._weight += reading.rows + _ROWS_PER_READING
        while self._weight > _KEPT_ROWS:
            self._weight -= self._kept.popitem(last=False)[1].rows + _ROWS_PER_READING
        return reading

    def note_absence(self, table: str, expression: str) -> None:
        self._absent.append((table, expression))

    def is_absent(self, table: str, expression: str) -> bool:
        return (table, expression) in self._absent

    def rowids(self, table: str, expression: str, *bounds: int) -> Addresses:
        # One JSON array crosses into Python several times faster than a row for each number.
        select = f"SELECT json_group_array(rowid) FROM {table} WHERE {table} MATCH ?"
        within = " AND rowid >= ? AND rowid < ?" if bounds else ""
        return tuple(orjson.loads(self.db.value(select + within, expression, *bounds)))

    def _read(self, table: str, expression: str, start: int, stop: int) -> Reading:
        is_all = start == 0 and stop > self.totals.last_key  # SQLite would check the bounds for every row
        rowids = self.rowids(table, expression, *(() if is_all else (start << SESSION_SHIFT, stop << SESSION_SHIFT)))
        found: dict[int, Addresses] = {}
        place = 0
        while place < len(rowids):
            session = rowids[place] >> SESSION_SHIFT
            end = bisect_left(rowids, (session + 1) << SESSION_SHIFT, place)
            found[session], place = rowids[place:end], end
        for session in self.scope.refuse(found.keys()):
            del found[session]
        inherited = set()
        for session in self.scope.to_be_sifted(found.keys()):
            addresses = found.pop(session)
            if kept := self.scope.sift(session, addresses):
                found[session] = tuple(kept)
            elif self.scope.sift(session, addresses, copies=True):
                inherited.add(session)
        return Reading(len(rowids), found, inherited)


def _has_over(db: Database, rows: int, table: str, expression: str) -> bool:
    return bool(db.value(f"SELECT 1 FROM {table} WHERE {table} MATCH ? LIMIT 1 OFFSET ?", expression, rows))


def _as_stems(expression: str) -> str:
    """What FTS5 looks for. `valu` and `value` are one word to it, so the second need not be read."""
    if not expression.isascii():  # where the tokenizer may see several words in one
        return expression
    return _PHRASE.sub(lambda phrase: f'"{" ".join(map(stem, phrase[1].split()))}"', expression)
