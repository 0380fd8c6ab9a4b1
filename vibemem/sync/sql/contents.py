"""Reading what can travel out of an export or a vibemem database, this machine's own included."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, TypeAlias

import apsw

from vibemem.base.session import is_document
from vibemem.store import images, requests
from vibemem.store.copies import CopyId
from vibemem.store.environments import WITH_ENVIRONMENT
from vibemem.store.facts import FACT_COLUMNS, Facts
from vibemem.sync import checks
from vibemem.sync.format import CopyHeader, CopyInfo, Turn
from vibemem.sync.tables import ALL_TABLES, HOSTS, MARKS, NOTE_TABLES, TABLES, Record, SyncedTable

TOUCHED_FILES = ", ".join(
    f"(SELECT group_concat(path, char(10)) FROM touch WHERE message = message.key AND written = {written})"
    for written in (0, 1)
)
"""A Turn's `files_read` and `files_written`, for a row of `message`."""


class RowId(NamedTuple):
    table: SyncedTable
    key: str


Item: TypeAlias = CopyId | RowId

_FIRST = "id, kind, time, tool, call, flags"
_ADDED = Turn._fields[Turn._fields.index("exit_status") :]
_BETWEEN = "WHERE key BETWEEN ? AND ? ORDER BY key"


@dataclass
class Catalog:
    """What a file or the database holds, without the sessions' text."""

    copies: dict[CopyId, CopyInfo] = field(default_factory=dict)
    rows: dict[RowId, Record] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def items(self) -> list[Item]:
        return [*self.copies, *self.rows]

    def version(self, item: Item) -> Record | None:
        """Of two versions of an item, the greater replaces the other. None if it is not here."""
        if isinstance(item, CopyId):
            return (info.generation,) if (info := self.copies.get(item)) else None
        return row[item.table.version] if (row := self.rows.get(item)) else None

    def add_row(self, table: SyncedTable, row: Record) -> None:
        id = RowId(table, row[0])
        if id not in self.rows or row[table.version] > self.rows[id][table.version]:
            self.rows[id] = row

    def add_copy(self, id: CopyId, info: CopyInfo) -> None:
        """Whatever is exported, synced or imported passes here. A document stays on the machine that has its file."""
        if is_document(id.session):
            return
        if id not in self.copies or info.generation > self.copies[id].generation:
            self.copies[id] = info

    def leave_out(self, id: str) -> None:
        self.warnings.append(f"{id[:80]!r} was left out, because it is not fit to be an id on another machine.")


class Contents(Protocol):
    """One way of keeping sessions in SQLite. It holds no connection, so that a file can be closed between reads."""

    tables: tuple[str, ...]
    """All that it reads. A synced table may be missing."""

    def catalog(self, db: apsw.Connection) -> Catalog: ...

    def header(self, db: apsw.Connection, key: int) -> CopyHeader: ...

    def turns(self, db: apsw.Connection, key: int) -> Iterator[Turn]: ...


class ExportContents(Contents):
    tables: tuple[str, ...] = ("copy", "message", "segment", *(table.name for table in TABLES))
    _synced: Sequence[SyncedTable] = TABLES
    _session = "session"
    _files = "files_read, files_written"

    def catalog(self, db: apsw.Connection) -> Catalog:
        catalog = Catalog()
        for table in self._synced:
            for row in self._rows(db, table):
                catalog.add_row(table, table.checked(row))
        for session, writer, *info in self._copies(db):
            catalog.add_copy(CopyId(checks.session_id(session), checks.host_id(writer)), _checked(*info))
        return catalog

    def header(self, db: apsw.Connection, key: int) -> CopyHeader:
        facts = _or_null(db, "copy", FACT_COLUMNS)
        columns = f"{self._session}, writer, generation, host, stamped, messages, {facts}"
        row: Any = db.execute(f"SELECT {columns} FROM copy WHERE key = ?", (key,)).fetchall()[0]
        return CopyHeader._make((*row[:6], Facts(*row[6:])))

    def turns(self, db: apsw.Connection, key: int, places: Sequence[int] | None = None) -> Iterator[Turn]:
        # Keys first, or sorting would spill the text into a temporary file.
        keys = db.execute("SELECT key FROM message WHERE copy = ? ORDER BY seq, key", (key,)).fetchall()
        chosen = keys if places is None else [keys[place] for place in places]
        return self._turns(db, key, [checks.integer(key) for (key,) in chosen])

    def _turns(self, db: apsw.Connection, copy: int, keys: list[int]) -> Iterator[Turn]:
        select = f"SELECT {_FIRST}, {self._files}, body, {_or_null(db, 'message', _ADDED)} FROM message {_BETWEEN}"
        return map(Turn._make, db.executemany(select, _runs(keys)))

    def _rows(self, db: apsw.Connection, table: SyncedTable, where: str = "TRUE") -> list[Any]:
        if not db.table_exists("main", table.name):
            return []
        columns = f"id, name, named, {_or_null(db, 'host', ['own'])}" if table is HOSTS else table.column_list
        return db.execute(f"SELECT {columns} FROM {table.name} WHERE {where}").fetchall()

    def _copies(self, db: apsw.Connection, where: str = "TRUE") -> list[Any]:
        select = f"SELECT {self._session}, writer, key, generation, messages, updated FROM copy WHERE {where}"
        return db.execute(select).fetchall()


class SealedContents(ExportContents):
    _synced = ALL_TABLES


class DatabaseContents(ExportContents):
    """`deleted` includes what is hidden, which a database keeps and an export does not."""

    tables = (*ExportContents.tables, "session", "touch", "environment", "request", "image", "image_use")
    _session = "(SELECT id FROM session WHERE key = copy.session)"
    _files = TOUCHED_FILES

    def __init__(self, deleted: bool) -> None:
        self._deleted = deleted

    def catalog(self, db: apsw.Connection) -> Catalog:
        """An odd id came from some transcript. It must not keep all other sessions from travelling."""
        catalog, living = Catalog(), dict.fromkeys(NOTE_TABLES, "note IN (SELECT id FROM note WHERE NOT deleted)")
        living[MARKS] = "session IN (SELECT id FROM session WHERE NOT hidden)"
        for table in TABLES:
            for row in self._rows(db, table, "TRUE" if self._deleted else living.get(table, "TRUE")):
                try:
                    catalog.add_row(table, table.checked(row))
                except checks.MalformedError as error:
                    catalog.warnings.append(f"A row of `{table.name}` was left out, because {error}.")
        shown = "session IN (SELECT key FROM session WHERE NOT hidden)"
        for session, writer, *info in self._copies(db, "TRUE" if self._deleted else shown):
            if checks.is_session_id(checks.text(session)):
                catalog.add_copy(CopyId(session, checks.host_id(writer)), _checked(*info))
            else:
                catalog.leave_out(session)
        return catalog

    def _turns(self, db: apsw.Connection, copy: int, keys: list[int]) -> Iterator[Turn]:
        if not db.table_exists("main", "request"):  # an older one
            yield from super()._turns(db, copy, keys)
            return
        select = f"""SELECT key, EXISTS (SELECT 1 FROM image_use WHERE message = message.key), {_FIRST}, {self._files},
                            body, exit_status, details, branch, folder, model FROM {WITH_ENVIRONMENT} {_BETWEEN}"""
        try:
            riding = requests.by_message(db, copy)
            for key, has_images, *row in db.executemany(select, _runs(keys)):
                yield Turn(*row).carrying(riding.get(key, ()), images.of_message(db, key) if has_images else ())
        except TypeError:
            raise checks.MalformedError("a time has the wrong type") from None


def segment_row(db: apsw.Connection, copy: int) -> Any:
    """The length of its fingerprints, its state, its base and its runs. None in a pack from before deltas."""
    select = "SELECT length(fingerprints), state, base, runs FROM segment WHERE copy = ?"
    return next(iter(db.execute(select, (copy,)).fetchall()), None) if db.table_exists("main", "segment") else None


def segment_fingerprints(db: apsw.Connection, copy: int) -> object:
    return db.execute("SELECT fingerprints FROM segment WHERE copy = ?", (copy,)).fetchall()[0][0]


def _or_null(db: apsw.Connection, table: str, columns: Sequence[str]) -> str:
    """An older file has fewer."""
    present = {name for _, name, *_ in db.execute(f"PRAGMA table_info({table})")}
    return ", ".join(name if name in present else "NULL" for name in columns)


def _runs(keys: list[int]) -> list[list[int]]:
    """The first and the last of each run of consecutive numbers. Runs are read four times as fast as single keys."""
    runs: list[list[int]] = []
    for key in keys:
        if runs and runs[-1][1] == key - 1:
            runs[-1][1] = key
        else:
            runs.append([key, key])
    return runs


def _checked(key: Any, generation: Any, messages: Any, updated: Any) -> CopyInfo:
    return CopyInfo(
        checks.integer(key), checks.clock(generation), checks.integer(messages), checks.moment(updated) or 0
    )


SENDABLE = DatabaseContents(deleted=False)
"""How this machine reads its own database for others."""
