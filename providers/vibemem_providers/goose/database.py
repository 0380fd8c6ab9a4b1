"""Reading `sessions.db`, whose columns vary with the version."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import apsw

from vibemem_providers.catalog import Catalog, Entries, Entry
from vibemem_providers.model import Json, Problem, Source
from vibemem_providers.sqlite import decoded, read_only, rows_where
from vibemem_providers.values import as_time, checksum, distinct

_TOKENS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
_SESSION = ("id", "name", "description", "user_set_name", "working_dir", "created_at", "updated_at")
_KIND = ("session_type", "parent_session_id", *(f"accumulated_{name}" for name in _TOKENS))
_MESSAGE = ("role", "content_json", "created_timestamp", "metadata_json")
_REQUEST = ("id", "created_timestamp", "model", *_TOKENS)
_BYTES_A_MESSAGE = 2000

Row = dict[str, str]


class Rows(NamedTuple):
    session: Row
    """Its own id and its parent's are as `lasting_id` gives them."""
    messages: list[Row]
    requests: list[Row]


def sessions_in(roots: Sequence[str], memo: Json) -> Iterator[Source | Problem]:
    catalog = Catalog(memo)
    for root in roots:
        path = os.path.join(root, "sessions", "sessions.db")
        for session, entry in catalog.chats(path, _scan).items():
            # Another database may have the same id, or this one once again.
            key = f"{session} {entry.links}"
            yield Source(key, root, (path,), entry.stamp, entry.size, entry.modified, {"session": session})
    yield from catalog.problems


def lasting_id(session: str, created: str, first_said: object) -> str:
    """An id is a day and a counter, which every machine has. Early logs were named by the time, or by the person."""
    if re.fullmatch(r"\d{8}_\d{6}", session):
        return session
    # A log's time of creation is its file's, which differs between copies.
    return distinct(session, created if re.fullmatch(r"\d{8}_\d+", session) else str(as_time(first_said)))


def rows_of(path: str, session: str) -> Rows:
    with read_only(path) as database:
        described = _first(rows_where(database, "sessions", _SESSION + _KIND, "id", session))
        described["id"] = _lasting_id_in(database, session)
        if parent := described.get("parent_session_id"):
            described["parent_session_id"] = _lasting_id_in(database, parent)
        messages = rows_where(database, "messages", _MESSAGE, "session_id", session)
        requests = rows_where(database, "usage_ledger", _REQUEST, "session_id", session)
    return Rows(described, messages, requests)


def _lasting_id_in(database: apsw.Connection, session: str) -> str:
    described = _first(rows_where(database, "sessions", ["created_at"], "id", session))
    said = _first(rows_where(database, "messages", ["created_timestamp"], "session_id", session))
    return lasting_id(session, described.get("created_at", ""), said.get("created_timestamp"))


def _first(rows: list[Row]) -> Row:
    return rows[0] if rows else {}


def _scan(database: apsw.Connection, known: Entries) -> Entries:
    """goose writes all of a session's messages anew when it changes any, so their count and last id tell."""
    counting = "SELECT CAST(session_id AS BLOB), count(*), max(rowid) FROM messages GROUP BY session_id"
    counts: dict[str, Any] = {decoded(session): rest for session, *rest in database.execute(counting).fetchall()}
    return {
        row["id"]: Entry(
            stamp=f"{checksum(repr(row))}:{counts[row['id']]}",
            size=counts[row["id"]][0] * _BYTES_A_MESSAGE,
            modified=(as_time(row.get("updated_at")) or 0) / 1000,
            links=checksum(row.get("created_at", "")),
        )
        for row in rows_where(database, "sessions", _SESSION)
        if row.get("id") and row["id"] in counts
    }
