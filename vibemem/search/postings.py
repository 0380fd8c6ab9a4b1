"""Which messages hold a term, session by session.

Only rowids are read. They are addresses, so they give counts, kinds and neighbours with no join, for a small part
of what bm25() would cost.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import filterfalse
from typing import NamedTuple

from vibemem.search.reading import Addresses, Reader
from vibemem.search.terms import Phrase, Term
from vibemem.search.weights import PLENTY_OF_SESSIONS

TALK, TOOL, TITLES = "talk_words", "tool_words", "title_words"

# When a plain word counts as very common.
_ENOUGH_SESSIONS = 1000
_ENOUGH_ROWS = 2000
_FIRST_SESSIONS = 1500
_ENOUGH_TOOL_ROWS = 10_000

# FTS5 merges all the words with a prefix before it gives one row, so one that is too broad counts as a whole word.
_SHORT_PREFIX = 3
_ENOUGH_TALK_ROWS = 2000
_AFFORDABLE_ROWS = 750
_NARROWING_PER_LETTER = 8

_LONGEST_BEGINNING = 12  # words


class Unread(NamedTuple):
    expression: str
    below: int
    """The session at which the reading was left off."""


@dataclass
class Postings:
    """The addresses of the matching messages that the scope lets in, by table and by session."""

    found: dict[str, dict[int, Addresses]] = field(default_factory=lambda: {TALK: {}, TOOL: {}})
    titled: set[int] = field(default_factory=set)
    """Sessions whose title matches."""
    inherited: set[int] = field(default_factory=set)
    """Forks that match only in what they copied."""
    rows: dict[str, float] = field(default_factory=lambda: {TALK: 0, TOOL: 0})
    """How many messages of each table match, whatever the scope. An estimate where the reading was left off."""
    unread: dict[str, Unread] = field(default_factory=dict)
    """By table, if the reading was left off."""
    put_off: str | None = None
    """Its expression, if tool text is searched only for the sessions that are looked into and do not say it."""
    narrowed: bool = False
    """A prefix was taken for a whole word."""
    estimates: dict[int, float] = field(default_factory=dict)
    """For ranking to fill, before `Index.catch_up`: what a term earns each session. The next search finds it filled."""

    @property
    def sayers(self) -> set[int]:
        return {*self.found[TALK], *self.found[TOOL], *self.titled}

    @property
    def holders(self) -> set[int]:
        return {*self.found[TALK], *self.found[TOOL], *self.titled, *self.inherited}

    @property
    def is_said(self) -> bool:
        return bool(self.found[TALK] or self.found[TOOL] or self.titled)

    @property
    def is_held(self) -> bool:
        return self.is_said or bool(self.inherited)

    @property
    def is_unfinished(self) -> bool:
        """Whether `Index.catch_up` may add to it."""
        return bool(self.unread or self.put_off)

    def held_by(self, session: int) -> bool:
        return any(session in each for each in (*self.found.values(), self.titled, self.inherited))

    def addresses(self, session: int, most: int | None = None) -> Addresses:
        """Those of conversation first."""
        return (self.found[TALK].get(session, ())[:most] + self.found[TOOL].get(session, ())[:most])[:most]


class Index:
    """The full-text tables, as one search sees them."""

    def __init__(self, reader: Reader, hurried: bool = False) -> None:
        """`hurried` is for a search at each keystroke."""
        self.hurried = hurried
        self._reader, self.db, self.scope, self.totals = reader, reader.db, reader.scope, reader.totals
        self._terms: dict[tuple[str, bool], Postings] = {}

    def of(self, term: Term, *, whole: bool = True) -> Postings:
        """Unless `whole`, a very common term is not read to the end."""
        key = term.expression, whole
        if key not in self._terms:
            self._terms[key] = self._read_term(term, whole)
            self._terms[key].estimates = self._reader.estimates(term, whole, self.hurried)
        return self._terms[key]

    def matching(self, expression: str, tables: Iterable[str] = (TALK, TOOL)) -> Postings:
        postings = Postings()
        for table in tables:
            self.add_matches(postings, expression, table)
        return postings

    def add_matches(self, postings: Postings, expression: str, table: str) -> None:
        """Read from the newest session back, and leave off once the expression has proved to be very common."""
        if table not in self.scope.tables:
            return
        everything = self.totals.last_key + 1
        stop, step, rows = everything, _FIRST_SESSIONS, 0
        while stop > 0 and (rows < _ENOUGH_ROWS or len(postings.found[table]) <= _ENOUGH_SESSIONS):
            start = max(0, stop - step)
            rows += self._read(postings, expression, table, start, stop)
            stop, step = start, step * 2 if rows > _ENOUGH_SESSIONS // 4 else everything
        postings.rows[table] = rows * everything / (everything - stop)
        if not rows:
            self._reader.note_absence(table, expression)
        if stop > 0:
            postings.unread[table] = Unread(expression, stop)

    def is_ruled_out(self, table: str, phrase: Term) -> bool:
        """Its first words were looked for a few keystrokes ago, and stand together nowhere."""
        beginnings = (Phrase(phrase.spelt[:end]) for end in range(2, min(len(phrase.spelt), _LONGEST_BEGINNING)))
        return any(self._reader.is_absent(table, beginning.expression) for beginning in beginnings)

    def catch_up(self, postings: Postings, sessions: set[int]) -> None:
        """Read what was left off, for these sessions alone."""
        for table, (expression, floor) in postings.unread.items():
            for session in sessions:
                if session < floor and session not in postings.found[table]:
                    self._read(postings, expression, table, session, session + 1)
        if postings.put_off:
            for session in filterfalse(postings.held_by, sessions):
                self._read(postings, postings.put_off, TOOL, session, session + 1)

    def _read_term(self, term: Term, whole: bool) -> Postings:
        postings, expression = Postings(), term.expression
        for table in self.scope.tables:
            if not whole and term.prefix and self._is_too_broad(term, table, postings):
                expression, postings.narrowed = Phrase(term.spelt).expression, True
            if table == TOOL and not whole and self._can_put_off(term, postings):
                postings.put_off = expression
                postings.rows[TOOL] = postings.rows[TALK] * (self.totals.messages / self.totals.talk - 1)
            elif whole or (term.prefix and not postings.narrowed):
                postings.rows[table] = self._read(postings, expression, table, 0, self.totals.last_key + 1)
            elif not (term.is_stop_word and _said_often(postings)):
                self.add_matches(postings, expression, table)
        if self.scope.has_every_kind:
            titled = self.scope.admit(self._reader.rowids(TITLES, term.expression))
            postings.titled = titled - self.scope.with_inherited_title
            postings.inherited |= titled & self.scope.with_inherited_title
        return postings

    def _can_put_off(self, term: Term, so_far: Postings) -> bool:
        """Tool text would add most of the rows, and only sessions that come after all these."""
        is_plain = not (term.starred or term.is_stop_word)
        if not (self.hurried and is_plain and len(so_far.found[TALK]) >= PLENTY_OF_SESSIONS):
            return False
        return _said_often(so_far) or self._reader.has_over(_ENOUGH_TOOL_ROWS, TOOL, Phrase(term.spelt).expression)

    def _is_too_broad(self, term: Term, table: str, so_far: Postings) -> bool:
        if (is_short_prefix(term) or not term.starred) and _said_often(so_far):
            return True
        messages = self.totals.talk if table == TALK else self.totals.messages - self.totals.talk
        letters = 1 if term.is_stop_word else len(term.spelt[-1].encode())
        return not term.starred and messages > _AFFORDABLE_ROWS * int(_NARROWING_PER_LETTER**letters)

    def _read(self, postings: Postings, expression: str, table: str, start: int, stop: int) -> int:
        """Add the matches in the sessions from `start` up to `stop`. Returns how many there were before filtering."""
        reading = self._reader.read(table, expression, start, stop)
        postings.found[table] |= reading.found
        postings.inherited |= reading.inherited
        return reading.rows


def is_short_prefix(term: Term) -> bool:
    return term.prefix and term.spelt[-1].isascii() and len(term.spelt[-1]) <= _SHORT_PREFIX


def _said_often(postings: Postings) -> bool:
    return sum(map(len, postings.found[TALK].values())) >= _ENOUGH_TALK_ROWS
