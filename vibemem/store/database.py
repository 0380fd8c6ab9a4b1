"""A connection, and SQLite's errors put into words."""

import os
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import apsw

from vibemem.base import paths
from vibemem.base.errors import BusyError, CancelledError, DamagedError, StoreError

# Messages of a few kB waste less of a large page. Both can only be chosen while the file is empty.
PAGE_BYTES = 16384
FILE_LAYOUT = f"PRAGMA page_size = {PAGE_BYTES}; PRAGMA auto_vacuum = INCREMENTAL"
_SPARE_PAGES = 16
IN_MEMORY = ":memory:"


class Database(apsw.Connection):
    """A connection, for one thread at a time."""

    def __init__(self, path: Path, frozen: bool = False) -> None:
        """`frozen` reads the file as it is, with no lock and no file beside it."""
        real = path.resolve()
        self._files = [real, *paths.companions(real)]
        for file in self._files:
            paths.require_regular(file)
        if frozen:
            super().__init__(f"{paths.sqlite_uri(path)}?immutable=1", apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI)
        else:
            super().__init__(os.fspath(path), flags=apsw.SQLITE_OPEN_READWRITE)
        self.path = path
        self.holding = f"has {path} locked"
        """What a wait says of the process that it waits for."""
        self.cancelled = False
        """SQLite forgets an interrupt that comes between two statements. This remembers it."""
        self.members: dict[int, str] = {}
        """Who shared each session, in an archive of what was read from the team's server."""
        self.wait_for_locks()

    def wait_for_locks(self) -> None:
        """For as long as their holder makes progress. It undoes `set_busy_timeout`."""
        self.set_busy_handler(self._on_busy)

    def _on_busy(self, attempts: int) -> bool:
        if self.cancelled:
            raise apsw.InterruptError
        if not attempts:
            from vibemem.store.waiting import Wait  # noqa: PLC0415 - psutil is slow to import, and few commands wait

            self._wait = Wait(self._files, self.holding)
        self._wait.pause()
        return True

    def rows(self, sql: str, *values: Any) -> list[Any]:
        """Every row at once, so that no open cursor keeps the WAL from being reused."""
        if self.cancelled:
            raise apsw.InterruptError
        return self.execute(sql, values).fetchall()

    def column(self, sql: str, *values: Any) -> list[Any]:
        return [row[0] for row in self.rows(sql, *values)]

    def value(self, sql: str, *values: Any) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(sql, *values)
        return rows[0][0] if rows else None

    def meta(self, name: str) -> Any:
        return self.value("SELECT value FROM meta WHERE name = ?", name)

    def set_meta(self, name: str, value: Any) -> None:
        """None removes it."""
        if value is None:
            self.execute("DELETE FROM meta WHERE name = ?", (name,))
        else:
            self.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (name, value))

    def version(self) -> Hashable:
        """Equal only while the contents are, whoever writes."""
        if self.txn_state("main") == apsw.SQLITE_TXN_WRITE:
            return object()  # it may yet be rolled back
        self.rows("PRAGMA data_version")  # SQLite notices the commits of others when it next reads
        return self.data_version()

    @contextmanager
    def transaction(self, wait: bool = True) -> Iterator[None]:
        """Take the write lock at the start: a read that turns into a write can fail in spite of the timeout."""
        self.set_busy_handler(self._on_busy if wait else None)
        try:
            self.execute("BEGIN IMMEDIATE")
        finally:
            self.wait_for_locks()
        try:
            yield
            self.execute("COMMIT")
        finally:
            self._leave_transaction()

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Let several reads see one state, whatever is being written meanwhile."""
        self.execute("BEGIN")
        try:
            yield
        finally:
            self._leave_transaction()

    def shrink(self) -> None:
        """Give back the pages that removed rows and merged full-text segments have left empty. Needs a transaction."""
        if (spare := self.pragma("freelist_count") - _SPARE_PAGES) > _SPARE_PAGES:
            self.rows(f"PRAGMA incremental_vacuum({spare})")

    def vacuum(self) -> None:
        self.execute("VACUUM")

    def _leave_transaction(self) -> None:
        if self.in_transaction:
            try:
                self.execute("ROLLBACK")
            except apsw.InterruptError:
                self.execute("ROLLBACK")


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn what SQLite and the OS raise into errors that a person can act on."""
    try:
        yield
    except apsw.InterruptError as error:
        raise CancelledError("Interrupted.") from error
    except (apsw.BusyError, apsw.LockedError) as error:
        raise BusyError(f"{path} is locked by another process. Try again in a moment.") from error
    except (apsw.CorruptError, apsw.NotADBError) as error:
        raise DamagedError(f"{path} is damaged ({error}). Run `vibemem doctor --repair`.") from error
    except apsw.FullError as error:
        raise StoreError(f"The disk is full, so {path} was left as it was. Free some space and try again.") from error
    except (apsw.ReadOnlyError, apsw.CantOpenError, apsw.PermissionsError, apsw.IOError) as error:
        raise StoreError(f"Cannot use {path}: {error}. Check its folder's permissions and free space.") from error
    except apsw.Error as error:
        raise StoreError(f"Cannot use {path}: {error}. Run `vibemem doctor`.") from error
    except BrokenPipeError:
        raise
    except OSError as error:
        name, reason = error.filename or path, error.strerror or error
        raise StoreError(f"Cannot use {name}: {reason}. Check the path, its permissions and free space.") from error
