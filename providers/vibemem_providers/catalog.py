"""Knowing which chats a database holds, and which of them changed, without opening it when none did."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import apsw

from vibemem_providers.files import unreadable
from vibemem_providers.model import Json, Problem
from vibemem_providers.sqlite import database_stamp, read_only

_ACTIVE_CHATS = 16


class Entry(NamedTuple):
    """What is remembered of one chat. An empty stamp means that it has no messages."""

    stamp: str = ""
    size: int = 0
    modified: float = 0
    links: Any = None
    """Ids of related chats."""
    probe: str = ""


Entries = dict[str, Entry]
Scan = Callable[[apsw.Connection, Entries], Entries]


class Catalog:
    """One run's view of the memo. Databases that it is not asked about are forgotten."""

    def __init__(self, memo: Json) -> None:
        self._before = dict(memo)
        self._memo = memo
        self.problems: list[Problem] = []
        memo.clear()

    def chats(self, path: str, scan: Scan) -> Entries:
        """The chats in a database; while it cannot be read, those that it last held."""
        stamp = database_stamp(path)
        if stamp == "-":
            return {}
        kept = self._memo[path] = self._before.get(path) or {"stamp": "", "chats": {}}
        chats = {chat: Entry(*fields) for chat, fields in kept["chats"].items()}
        if kept["stamp"] != stamp:
            try:
                with read_only(path) as database:
                    chats = scan(database, chats)
            except (apsw.Error, OSError, UnicodeError) as error:
                self.problems.append(unreadable(path, error))
            else:
                self._memo[path] = {"stamp": stamp, "chats": {chat: list(entry) for chat, entry in chats.items()}}
        return chats


def refresh(known: Entries, probes: Mapping[str, str], examine: Callable[[str], Entry]) -> Entries:
    """Bring `known` up to date, at a cost that does not follow the size of the database.

    A probe is cheap to get for every chat, but misses a message that is rewritten in place as a reply streams
    in. That happens to the chats in use, so the most recent ones are examined whatever their probes say.
    """
    active = set(sorted(known, key=lambda chat: known[chat].modified)[-_ACTIVE_CHATS:])
    return {
        chat: known[chat]
        if chat in known and known[chat].probe == probe and chat not in active
        else examine(chat)._replace(probe=probe)
        for chat, probe in probes.items()
    }


def has_table(database: apsw.Connection, name: str) -> bool:
    return bool(database.execute("SELECT 1 FROM sqlite_schema WHERE type = 'table' AND name = ?", (name,)).fetchall())
