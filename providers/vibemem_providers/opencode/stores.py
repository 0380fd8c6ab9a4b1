"""Fetching a session's records, which have the same shape in the database as in the older files."""

import os
from collections.abc import Iterator
from typing import Any

import apsw

from vibemem_providers.catalog import has_table
from vibemem_providers.decode import load_file
from vibemem_providers.model import Event, Json, Problem, Source
from vibemem_providers.opencode.folders import records_in
from vibemem_providers.opencode.session import Turn, session_events
from vibemem_providers.records import load_object
from vibemem_providers.sqlite import bounded, cell_bytes, decoded, read_only
from vibemem_providers.values import as_object, as_objects, as_time

_SESSION_COLUMNS = {"title", "directory", "parent_id", "time_created", "revert", "permission"}


def read_session(source: Source) -> Iterator[Event]:
    path = source.paths[-1]
    if source.hints:
        yield from session_events(source, load_file(path), _file_turns(source.hints["messages"], source.hints["parts"]))
        return
    with read_only(path) as database:
        yield from session_events(
            source, _session_row(database, source.key), _database_turns(database, source.key, path)
        )


def _session_row(database: apsw.Connection, session: str) -> Json:
    # Columns have come and gone between versions.
    names = [name for (name,) in database.execute("SELECT name FROM pragma_table_info('session')")]
    row = {
        name: decoded(database.execute(f"SELECT CAST({name} AS BLOB) FROM session WHERE id = ?", (session,)).get)
        for name in _SESSION_COLUMNS.intersection(names)
    }
    return {
        "title": row.get("title"),
        "directory": row.get("directory"),
        "parentID": row.get("parent_id"),
        "time": {"created": row.get("time_created")},
        "revert": load_object(row.get("revert")),
        "permission": as_object(load_object(f'{{"rules": {row.get("permission") or "[]"}}}')).get("rules"),
        "forkedFrom": _original(database, session, row.get("time_created")),
    }


def _original(database: apsw.Connection, session: str, created: Any) -> str | None:
    """The session that this one was forked from. Nothing records it, but the copied messages keep their times."""
    first = database.execute("SELECT min(time_created + 0) FROM message WHERE session_id = ?", (session,)).get
    if (as_time(first) or 0) >= (as_time(created) or 0) or first is None:
        return None
    query = """
        SELECT CAST(id AS BLOB) FROM session WHERE time_created <= ?1
        AND EXISTS (SELECT 1 FROM message WHERE session_id = session.id AND message.time_created = ?1)
        ORDER BY time_created DESC LIMIT 1
    """
    return next((decoded(original) for (original,) in database.execute(query, (first,)).fetchall()), None)


def _database_turns(database: apsw.Connection, session: str, path: str) -> Iterator[Turn | Problem]:
    # A user message carries the diffs of its whole turn, so even these rows are fetched one at a time.
    listing = "SELECT CAST(id AS BLOB) FROM message WHERE session_id = ? ORDER BY time_created, id"
    names = database.execute(listing, (session,)).fetchall()
    select = f"SELECT CAST(id AS BLOB), {bounded('data')}"
    for name in names:
        rows = database.execute(f"{select} FROM message WHERE id = CAST(? AS TEXT)", name).fetchall()
        rows += database.execute(f"{select} FROM part WHERE message_id = CAST(? AS TEXT) ORDER BY id", name)
        yield from _turn([(decoded(key), load_object(cell_bytes(data)), path) for key, data in rows])
    if not names and has_table(database, "session_message"):
        query = "SELECT 1 FROM session_message WHERE session_id = ? AND type IN ('user', 'assistant') LIMIT 1"
        if database.execute(query, (session,)).get:
            yield Problem("unknown", path, "session_message")


def _file_turns(messages: str, parts: str) -> Iterator[Turn | Problem]:
    for message in _files(messages):
        name, record, path = message
        # The earliest versions kept the parts inside the message.
        inline = as_objects(as_object(record).get("parts"))
        own = [(f"{name}.{number}", part, path) for number, part in enumerate(inline)]
        yield from _turn([message, *(_files(os.path.join(parts, name)) or own)])


def _files(folder: str) -> list[tuple[str, Json | None, str]]:
    return [_fullest(name, paths) for name, paths in sorted(records_in(folder).items())]


def _fullest(name: str, copies: list[str]) -> tuple[str, Json | None, str]:
    """A record is only ever added to, as its reply streams in."""
    versions = [(name, load_file(path) or None, path) for path in copies]
    return max(versions, key=lambda version: len(str(version[1] or ""))) if len(versions) > 1 else versions[0]


def _turn(records: list[tuple[str, Json | None, str]]) -> Iterator[Turn | Problem]:
    """From the id, content and path of a message and then of each of its parts."""
    for name, record, path in records:
        if record is None:
            yield Problem("damaged", path, f"the record {name} is not JSON")
    if records:
        (name, message, _), *parts = records
        yield Turn(name, message or {}, [(key, part) for key, part, _ in parts if part])
