"""Reading vibecockpit's memory.db. It holds prompts and replies at most, so each session is the poorer copy."""

from array import array
from collections import defaultdict
from collections.abc import Iterator
from hashlib import blake2b
from typing import Any

import apsw

from vibemem.store.copies import CopyId
from vibemem.store.facts import SECOND_HAND, Facts
from vibemem.sync import checks
from vibemem.sync.format import CopyHeader, CopyInfo, Turn
from vibemem.sync.sql.contents import Catalog, Contents
from vibemem.sync.tables import HOSTS, TOMBSTONES
from vibemem.text.clean import one_line
from vibemem_providers.registry import VIBECOCKPIT_DEFAULT
from vibemem_providers.values import as_time

VERSION = 3

# FTS5 keeps the rows of `message_fts` in this plain table, as c0, c1 and so on. Reading it runs no virtual table.
_MESSAGES = "message_fts_content"


class VibecockpitContents(Contents):
    tables = ("session_meta", "session_tombstones", _MESSAGES)

    def __init__(self) -> None:
        self._headers: list[CopyHeader] = []
        self._rowids: list[array[int]] = []

    def catalog(self, db: apsw.Connection) -> Catalog:
        catalog, providers = Catalog(), {}
        rowids: defaultdict[str, array[int]] = defaultdict(lambda: array("q"))
        in_order: Any = db.execute(f"SELECT CAST(c0 AS BLOB), id FROM {_MESSAGES} ORDER BY CAST(c1 AS INTEGER), id")
        for native, rowid in in_order:
            rowids[_decoded(native)].append(checks.integer(rowid))
        columns = "session_id provider host indexed_at modified summary project_path project_name git_branch model"
        for native, provider, host, indexed, modified, title, path, project, branch, model in _read(
            db, "session_meta", columns
        ):
            providers[native] = provider
            if not checks.is_session_id(session := _session_id(provider, native)):
                catalog.leave_out(session)
                continue
            writer, count = _machine(catalog, host), len(rowids[native])
            stamped = as_time(indexed) or as_time(modified) or 0
            folder = path or project or None
            facts = Facts(None, title or None, path or None, folder, folder, branch or None, model or None)
            facts.updated, facts.fidelity = as_time(modified) or as_time(indexed), SECOND_HAND
            generation = stamped + min(count, 999)  # its times are whole seconds, and within one the longer copy wins
            catalog.add_copy(CopyId(session, writer), CopyInfo(len(self._headers), generation, count))
            self._headers.append(CopyHeader(session, writer, generation, writer, stamped, count, facts))
            self._rowids.append(rowids[native])
        for native, provider, host, deleted in _read(db, "session_tombstones", "session_id provider host deleted_at"):
            if checks.is_session_id(session := _session_id(provider or providers.get(native, ""), native)):
                catalog.add_row(TOMBSTONES, (session, as_time(deleted) or 0, _machine(catalog, host), True, False))
        return catalog

    def header(self, db: apsw.Connection, key: int) -> CopyHeader:
        header = self._headers[key]
        header.facts.started = next((turn.time for turn in self.turns(db, key)), None) or header.facts.updated
        return header

    def turns(self, db: apsw.Connection, key: int) -> Iterator[Turn]:
        select = f"SELECT {_as_bytes('c2 c3 c11')} FROM {_MESSAGES} WHERE id = ?"
        for index, row in enumerate(db.executemany(select, ((rowid,) for rowid in self._rowids[key]))):
            role, time, text = map(_decoded, row)
            kind = "user" if role == "user" else "assistant"
            yield Turn(f"vibecockpit-{index}", kind, as_time(time), None, None, 0, None, None, text)


def _session_id(provider: str, native: str) -> str:
    agent = "-".join(provider.lower().split()) or VIBECOCKPIT_DEFAULT  # a tombstone may not say
    return f"{agent}:{one_line(native)[:300]}"


def _machine(catalog: Catalog, name: str) -> str:
    """vibecockpit knows a machine by its name alone, so every importer derives the same id from that."""
    id = f"vibecockpit-{blake2b(name.encode(), digest_size=8).hexdigest()}"
    catalog.add_row(HOSTS, (id, name or "unknown", 0, True))
    return id


def _read(db: apsw.Connection, table: str, columns: str) -> list[list[str]]:
    if not db.table_exists("main", table):
        return []
    return [[*map(_decoded, row)] for row in db.execute(f"SELECT {_as_bytes(columns)} FROM {table} ORDER BY 1")]


def _as_bytes(columns: str) -> str:
    """It cuts long text in the middle of a character, and apsw refuses text that is not UTF-8."""
    return ", ".join(f"CAST({column} AS BLOB)" for column in columns.split())


def _decoded(value: Any) -> str:
    return str(value or b"", "utf-8", "replace")
