"""Fetching a session from the database, which may have the tables of one generation or of both.

The second generation copies the first's sessions once, with their ids, and then each side goes its own way.
A message that both have is taken from the first, since the copy leaves things out.
"""

import heapq
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

import apsw

from vibemem_providers.catalog import has_table
from vibemem_providers.model import Json, Problem
from vibemem_providers.opencode.second import turn_of
from vibemem_providers.opencode.turn import Turn, turn_from
from vibemem_providers.records import load_object
from vibemem_providers.sqlite import bounded, cell_bytes, decoded
from vibemem_providers.values import as_object, as_text, as_time

_COLUMNS = {"title", "directory", "parent_id", "fork_session_id", "time_created", "time_updated", "revert"}
_ID_AND_TIME = "CAST(id AS BLOB), CAST(time_created AS INTEGER)"


class _Listed(NamedTuple):
    id: bytes
    time: int | None
    kind: bytes | None = None
    """Only the second generation has one."""


class StoredSession:
    def __init__(self, database: apsw.Connection, id: str, path: str) -> None:
        self._database, self._id, self._path = database, id, path
        self._first, self._second = self._row("session"), self._row("session_v2")

    def description(self) -> Json:
        """In the shape of a session's file."""
        row = max(self._second, self._first, key=lambda row: (bool(row), as_time(row.get("time_updated")) or 0))
        rules = load_object(f'{{"rules": {self._first.get("permission") or "[]"}}}')
        return {
            "title": row.get("title"),
            "directory": self._first.get("directory") or self._folder_before_moving() or row.get("directory"),
            "parentID": row.get("parent_id"),
            "revert": load_object(row.get("revert")),
            "permission": as_object(rules).get("rules"),
            "forkedFrom": self._second.get("fork_session_id") or self._original(),
        }

    def turns(self) -> Iterator[Turn | Problem]:
        old = self._listed(f"SELECT {_ID_AND_TIME} FROM message", "time_created, id") if self._first else []
        select = f"SELECT {_ID_AND_TIME}, CAST(type AS BLOB) FROM session_message"
        new = self._listed(select, "seq") if self._second else []
        copied, undone = {each.id for each in old}, self._undone(old, new)
        has_parts = bool(new) and has_table(self._database, "session_part")
        # A user message carries the diffs of its whole turn, so even these rows are fetched one at a time.
        for each in heapq.merge(old, (it for it in new if it.id not in copied), key=lambda it: it.time or 0):
            if each.kind is None:
                yield from self._first_turn(each.id, each.id in undone)
            else:
                yield from self._second_turn(each, has_parts)
        if not (old or self._second) and has_table(self._database, "session_message"):
            query = "SELECT 1 FROM session_message WHERE session_id = ? AND type IN ('user', 'assistant') LIMIT 1"
            if self._database.execute(query, (self._id,)).get:
                yield Problem("unknown", self._path, "session_message")

    def _row(self, table: str) -> dict[str, str]:
        # Columns have come and gone between versions.
        present = {name for (name,) in self._database.execute("SELECT name FROM pragma_table_info(?)", (table,))}
        if not (names := sorted(present & {*_COLUMNS, "permission"})):
            return {}
        select = f"SELECT {', '.join(f'CAST({name} AS BLOB)' for name in names)} FROM {table} WHERE id = ?"
        rows = self._database.execute(select, (self._id,)).fetchall()
        return dict(zip(names, map(decoded, rows[0]), strict=True)) if rows else {}

    def _listed(self, select: str, order: str) -> list[_Listed]:
        rows = self._database.execute(f"{select} WHERE session_id = ? ORDER BY {order}", (self._id,))
        return [_Listed(*row) for row in rows]

    def _records(self, rows: str, key: bytes | str, id: str = "id") -> list[tuple[str, Json | None, str]]:
        """`rows` is a table with a condition on `key`."""
        select = f"SELECT CAST({id} AS BLOB), {bounded('data')} FROM {rows.replace('?', 'CAST(? AS TEXT)')}"
        found = self._database.execute(select, (key,)).fetchall()
        return [(decoded(name), load_object(cell_bytes(data)), self._path) for name, data in found]

    def _first_turn(self, id: bytes, undone: bool) -> Iterator[Turn | Problem]:
        parts = self._records("part WHERE message_id = ? ORDER BY id", id)
        return turn_from(self._records("message WHERE id = ?", id) + parts, undone)

    def _second_turn(self, listed: _Listed, has_parts: bool) -> Iterator[Turn | Problem]:
        records = self._records("session_message WHERE id = ?", listed.id)
        if records and has_parts and listed.kind == b"assistant":
            records += self._records("session_part WHERE message_id = ? ORDER BY ordinal", listed.id, "message_id")
        for each in turn_from(records):
            if isinstance(each, Problem):
                yield each
            elif each.message:
                content = {"content": [part for _, part in each.parts]} if each.parts else {}
                yield turn_of(each.id, decoded(listed.kind), each.message | content)

    def _undone(self, old: list[_Listed], new: list[_Listed]) -> set[bytes]:
        """The last messages from before the migration, if their copies have been deleted since."""
        if not (old and new and has_table(self._database, "kv")):
            return set()
        migrated = self._database.execute("SELECT time_created FROM kv WHERE key = 'migration.v1-v2'").get
        kept, before = {each.id for each in new}, as_time(migrated) or 0
        earlier = [each.id for each in reversed(old) if (each.time or 0) < before]
        return set(takewhile(lambda id: id not in kept, earlier))

    def _folder_before_moving(self) -> str:
        first_move = "session_message WHERE session_id = ? AND type = 'location-switched' ORDER BY seq LIMIT 1"
        for _, move, _ in self._records(first_move, self._id) if self._second else ():
            return as_text(as_object(as_object(as_object(move).get("previous")).get("location")).get("directory"))
        return ""

    def _original(self) -> str | None:
        """The first generation does not record what a fork was made from, but the copied messages keep their times."""
        sessions, messages = ("session", "message") if self._first else ("session_v2", "session_message")
        created = (self._first or self._second).get("time_created")
        earliest = f"SELECT min(time_created + 0) FROM {messages} WHERE session_id = ?"
        first = self._database.execute(earliest, (self._id,)).get
        if first is None or (as_time(first) or 0) >= (as_time(created) or 0):
            return None
        query = f"""
            SELECT CAST(id AS BLOB) FROM {sessions} AS session WHERE time_created <= ?1
            AND EXISTS (SELECT 1 FROM {messages} AS message WHERE session_id = session.id AND message.time_created = ?1)
            ORDER BY time_created DESC LIMIT 1
        """
        return next((decoded(original) for (original,) in self._database.execute(query, (first,)).fetchall()), None)
