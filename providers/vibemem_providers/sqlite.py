"""Reading an agent's live SQLite database without getting in its way."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import apsw

from vibemem_providers.files import NotRegularError, is_irregular, path_stamp
from vibemem_providers.limits import MAX_RECORD_BYTES, LimitError, check_size, pass_over
from vibemem_providers.model import Problem

_SETTLING_SECONDS = 2


@contextmanager
def read_only(path: str) -> Iterator[apsw.Connection]:
    """Open in place, so that rows still in the WAL are seen. Keep each query short."""
    real = os.path.realpath(path)
    if is_irregular(real):
        raise NotRegularError(path)
    for file in (f"{real}-wal", f"{real}-shm", f"{real}-journal"):
        if is_irregular(file):  # SQLite would wait on a FIFO for ever
            raise apsw.CantOpenError(f"{os.path.basename(file)} is not a regular file")
    database = apsw.Connection(path, flags=apsw.SQLITE_OPEN_READONLY)
    try:
        database.limit(apsw.SQLITE_LIMIT_LENGTH, 2 * MAX_RECORD_BYTES)  # for what is not selected with `bounded`
        database.set_busy_timeout(1000)
        database.pragma("trusted_schema", False)
        yield database
    finally:
        database.close(force=True)


def bounded(column: str) -> str:
    """SQL that selects a cell for `cell_bytes`: as bytes, or as just its size if that is over the limit."""
    return f"iif(octet_length({column}) > {MAX_RECORD_BYTES}, octet_length({column}), CAST({column} AS BLOB))"


def cell_bytes(cell: object) -> bytes | None:
    try:
        check_size(cell if isinstance(cell, int) else 0)
    except LimitError as error:
        pass_over(Problem("oversize", "", f"a value {error}"))
    return cell if isinstance(cell, bytes) else None


def decoded(cell: object) -> str:
    """A cell that was selected with `CAST(... AS BLOB)`. As text, one that is not UTF-8 would fail the whole query."""
    return cell.decode(errors="replace") if isinstance(cell, bytes) else ""


def rows_where(
    database: apsw.Connection, table: str, wanted: Sequence[str], key: str = "1", value: str | int = 1
) -> list[dict[str, str]]:
    """As text, those of the columns that the table has, if there is one."""
    present = {name for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", (table,))}
    if not (columns := [name for name in wanted if name in present]):
        return []
    select = f"SELECT {', '.join(map(bounded, columns))} FROM {table} WHERE {key} = ? ORDER BY rowid"
    rows = database.execute(select, (value,)).fetchall()
    return [{name: decoded(cell_bytes(cell)) for name, cell in zip(columns, row, strict=True)} for row in rows]


def database_stamp(path: str) -> str:
    # A reader may itself create an empty WAL or change its ctime, and neither is a change of content.
    try:
        wal = os.stat(f"{path}-wal")
    except OSError:
        return path_stamp(path)
    if not wal.st_size:
        return path_stamp(path)
    # A commit is in the WAL before readers can see it, so a stamp taken just then must not match a later one.
    unsettled = time.time_ns() if abs(time.time() - wal.st_mtime) < _SETTLING_SECONDS else ""
    return f"{path_stamp(path)}+{wal.st_size}:{wal.st_mtime_ns}:{unsettled}"
