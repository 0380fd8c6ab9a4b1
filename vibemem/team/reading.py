"""Fetching whole sessions from the server, for the commands that read one."""

import posixpath
import time
from typing import NamedTuple

from vibemem.base.errors import NotFoundError, TeamError
from vibemem.base.typed import with_index
from vibemem.config import Settings
from vibemem.handoff.why import without_lines
from vibemem.history.makers import words_of_commit
from vibemem.history.repository import Repository
from vibemem.search.terms import term
from vibemem.store import exclusions, sessions, tombstones
from vibemem.store.database import Database
from vibemem.store.filters import Selection
from vibemem.team import membership, words
from vibemem.team.borrowing import Borrowed
from vibemem.team.sql import reading
from vibemem.team.sql.filters import Selector
from vibemem.team.sql.server import Server
from vibemem.text.clean import one_line

MOST_CANDIDATES = 30
_KEPT_SECONDS = 30
_KEPT = 4


class Fetched(NamedTuple):
    db: Database
    """An archive in memory."""
    key: int
    center: int | None
    """The index, if one was typed."""


class Recent:
    """The sessions that were fetched last, since a face asks about one many times. So is a failure to fetch one."""

    def __init__(self) -> None:
        self._kept: dict[tuple[str, bool], tuple[float, Settings, Fetched | TeamError]] = {}

    def fetch(self, db: Database, settings: Settings, typed: str, family: bool) -> Fetched:
        until, rules, found = self._kept.get((typed, family), (0.0, None, None))
        if found is None or time.monotonic() > until or rules != settings:
            try:
                with membership.connect(db) as server:
                    found = _fetch(db, settings, server, typed, family)
            except TeamError as error:
                found = error
            self._kept.pop((typed, family), None)
            self._kept = dict([*self._kept.items()][1 - _KEPT :])
            self._kept[typed, family] = time.monotonic() + _KEPT_SECONDS, settings, found
        if isinstance(found, TeamError):
            # An id that is only not indexed yet must not fail for want of the server.
            raise found if "@" in typed else NotFoundError(f"No session here starts with {typed!r}. {found}")
        return found


def visible(db: Database, selector: Selector) -> Selection:
    """All but what the user has excluded or deleted, whoever shared it."""
    selector.leave_out(selection := Selection(), exclusions.in_force(db), tombstones.deleted_sessions(db))
    return selection


def _fetch(db: Database, settings: Settings, server: Server, typed: str, family: bool) -> Fetched:
    """With `family`, its sub-agents and those that started it come along."""
    with server.reading():
        selector, typed = Selector(server), one_line(typed)[:1000]
        try:
            key, index = selector.named(typed), None
        except NotFoundError:
            if not (message := with_index(typed)):
                raise
            key, index = selector.named(message[0]), message[1]
        borrowed = Borrowed(settings)
        found = reading.sessions(server, visible(db, selector), reading.family(server, key) if family else [key])
        borrowed.take_whole(server, found)
    if not sessions.by_key(borrowed.db, [borrowed.keys.get(key, 0)]):
        raise NotFoundError(f"Session {typed} of the team is malformed, or you have deleted or excluded it.")
    return Fetched(borrowed.db, borrowed.keys[key], index)


def fetch_behind(
    db: Database, settings: Settings, server: Server, repository: Repository, target: str
) -> tuple[Database, bool]:
    """The latest sessions that may have written a file or made a commit, and whether there are more."""
    name = posixpath.basename(without_lines(target).replace("\\", "/").rstrip("/"))
    of_commit = words_of_commit(db, settings, repository, target)
    terms = [term(name, quoted=True), *(term(text, quoted=True, prefix=True) for text in of_commit)]
    with server.reading():
        selection = visible(db, selector := Selector(server))
        if not repository.is_no_project:
            selector.narrow(selection, "project", [repository.folder or repository.name])
        if name not in ("", ".", ".."):
            reading.require_call(selection, name, words.any_of([*map(words.tsquery, filter(None, terms)), "'-'"]))
        keys = reading.latest(server, selection, MOST_CANDIDATES + 1)
        borrowed = Borrowed(settings)
        borrowed.take_whole(server, reading.sessions(server, Selection(), keys[:MOST_CANDIDATES]))
    return borrowed.db, len(keys) > MOST_CANDIDATES
