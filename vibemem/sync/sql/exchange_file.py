"""The tables of an export or a pack, and writing them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import apsw

from vibemem.base.errors import DamagedError
from vibemem.store.copies import CopyId
from vibemem.store.database import Database
from vibemem.store.facts import FACT_COLUMNS
from vibemem.sync.checks import MalformedError
from vibemem.sync.format import APPLICATION_ID, DELTA_VERSION, VERSION, CopyHeader, Turn, verified
from vibemem.sync.sql.contents import SENDABLE, Catalog, RowId
from vibemem.sync.tables import ALL_TABLES, HOSTS, SEALED_TABLES, TABLES, SyncedTable

PACK_PAGE_BYTES = 1024  # an empty table takes a page, and most packs hold a few lines


def _definitions(tables: Iterable[SyncedTable]) -> str:
    return "".join(f"CREATE TABLE {table.name} ({table.column_list});" for table in tables)


SCHEMA = f"""
CREATE TABLE copy (
    key INTEGER PRIMARY KEY,
    session TEXT NOT NULL, writer TEXT NOT NULL, generation INTEGER NOT NULL,
    host TEXT NOT NULL, stamped INTEGER NOT NULL, messages INTEGER NOT NULL,
    {", ".join(FACT_COLUMNS)}
);
CREATE TABLE message (
    key INTEGER PRIMARY KEY,
    copy INTEGER NOT NULL, seq INTEGER NOT NULL,
    id TEXT NOT NULL, kind TEXT NOT NULL, time INTEGER, tool TEXT, call INTEGER, flags INTEGER NOT NULL,
    files_read TEXT, files_written TEXT, body NOT NULL,
    exit_status INTEGER, details, branch TEXT, folder TEXT, model TEXT, requests TEXT, images TEXT
);
CREATE INDEX message_by_copy ON message (copy, seq);
""" + _definitions(TABLES)
PACK_SCHEMA = f"""{SCHEMA}
CREATE TABLE segment (copy INTEGER PRIMARY KEY, state TEXT NOT NULL, fingerprints BLOB NOT NULL, base TEXT, runs BLOB);
"""
SEALED_SCHEMA = PACK_SCHEMA + _definitions(SEALED_TABLES)


class ExportWriter:
    """Copies items of `held` out of the database, which must stay in the snapshot that `held` was read from."""

    def __init__(self, db: Database, held: Catalog, out: apsw.Connection) -> None:
        self._db = db
        self._held = held
        self._out = out
        self._written: set[RowId] = set()

    @property
    def size(self) -> int:
        return int(self._out.pragma("page_count") * self._out.pragma("page_size"))

    def add_rows(self, ids: Iterable[RowId]) -> None:
        for id in ids:
            if id not in self._written and (row := self._held.rows.get(id)):
                self._out.execute(f"INSERT INTO {id.table.name} VALUES ({_blanks(len(row))})", row)
                self._written.add(id)

    def add_copy(self, id: CopyId, places: Sequence[int] | None = None) -> int:
        """Write all its messages, or those at `places`, and return its key in the file.

        It checks what an import would, since a file that no machine accepts is worse than an error now.
        """
        stored = self._held.copies[id].key
        try:
            header = SENDABLE.header(self._db, stored).checked()
            turns = SENDABLE.turns(self._db, stored, places)
            return self.add_turns(header, verified(turns, header.messages if places is None else len(places)))
        except (MalformedError, UnicodeDecodeError) as error:
            remedy = "Run `vibemem doctor --repair`, or delete that session."
            raise DamagedError(f"{id.session} is damaged ({error}). {remedy}") from None

    def add_turns(self, header: CopyHeader, turns: Iterable[Turn]) -> int:
        values = (*header[:-1], *header.facts.values())
        self._out.execute(f"INSERT INTO copy VALUES (NULL, {_blanks(len(values))})", values)
        key = self._out.last_insert_rowid()
        self._out.executemany(
            f"INSERT INTO message VALUES (NULL, ?, ?, {_blanks(len(Turn._fields))})",
            ((key, seq, *turn) for seq, turn in enumerate(turns)),
        )
        self.add_rows([RowId(HOSTS, header.writer), RowId(HOSTS, header.host)])
        return key

    def add_segment(self, copy: int, state: str, fingerprints: bytes, base: str | None, runs: bytes | None) -> None:
        self._out.execute("INSERT INTO segment VALUES (?, ?, ?, ?, ?)", (copy, state, fingerprints, base, runs))
        if base:
            self._out.pragma("user_version", DELTA_VERSION)


@contextmanager
def writing(
    db: Database, held: Catalog, draft: Path, schema: str = SCHEMA, page_bytes: int = 4096
) -> Iterator[ExportWriter]:
    """Fill `draft`, an empty file that the caller throws away on any error."""
    with closing(apsw.Connection(str(draft), flags=apsw.SQLITE_OPEN_READWRITE)) as out:
        out.execute("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF").fetchall()
        _create(out, schema, page_bytes)
        out.execute("BEGIN")
        yield ExportWriter(db, held, out)
        out.execute("COMMIT")


def index_of(pack: Path) -> bytes:
    """The pack without its messages."""
    with closing(apsw.Connection(":memory:")) as index:
        _create(index, SEALED_SCHEMA, PACK_PAGE_BYTES)
        index.execute("ATTACH ? AS pack", (str(pack),))
        for table in ("copy", "segment", *(table.name for table in ALL_TABLES)):
            index.execute(f"INSERT INTO main.{table} SELECT * FROM pack.{table}")
        return index.serialize("main")


def _create(db: apsw.Connection, schema: str, page_bytes: int) -> None:
    db.execute(f"PRAGMA page_size = {page_bytes}; PRAGMA application_id = {APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {VERSION}; {schema}")


def _blanks(count: int) -> str:
    return ", ".join("?" * count)
