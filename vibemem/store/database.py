"""Opening the database, writing to it in turns, and putting SQLite's errors into words."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import apsw

from vibemem import places
from vibemem.errors import BusyError, CancelledError, DamagedError, StoreError
from vibemem.places import AnyPath, as_path
from vibemem.store.migrations import APPLICATION_ID, MIGRATIONS, sql_of

if TYPE_CHECKING:
    from pathlib import Path

    from vibemem.store.waiting import Wait

# Messages of a few kB waste less of a large page. Both can only be chosen while the file is empty.
PAGE_BYTES = 16384
FILE_LAYOUT = f"PRAGMA page_size = {PAGE_BYTES}; PRAGMA auto_vacuum = INCREMENTAL"
_SPARE_PAGES = 16
_WAL_KEPT_BYTES = 8 << 20


class Database(apsw.Connection):
    """A connection, for one thread at a time."""

    def __init__(self, path: AnyPath, frozen: bool = False) -> None:
        """`frozen` reads the file as it is, with no lock and no file beside it."""
        real = os.path.realpath(path)
        self._files = [real + suffix for suffix in ("", *places.COMPANION_SUFFIXES)]
        for file in self._files:
            places.require_regular(file)
        if frozen:
            super().__init__(
                f"{as_path(path).as_uri()}?immutable=1", flags=apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
            )
        else:
            super().__init__(os.fspath(path), flags=apsw.SQLITE_OPEN_READWRITE)
        self.file = os.fspath(path)
        self.cancelled = False
        """SQLite forgets an interrupt that comes between two statements. This remembers it."""
        self.wait_for_locks()

    def wait_for_locks(self) -> None:
        """For as long as their holder makes progress. It undoes `set_busy_timeout`."""
        self.set_busy_handler(self._on_busy)

    def _on_busy(self, attempts: int) -> bool:
        if self.cancelled:
            raise apsw.InterruptError
        if not attempts:
            self._wait = _new_wait(self._files, f"has {self.file} locked")
        self._wait.pause()
        return True

    @property
    def path(self) -> "Path":
        return as_path(self.file)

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
        self.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (name, value))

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

    def _leave_transaction(self) -> None:
        if self.in_transaction:
            try:
                self.execute("ROLLBACK")
            except apsw.InterruptError:
                self.execute("ROLLBACK")


def connect(path: AnyPath, journal: str = "wal") -> Database:
    """Open the database, creating or upgrading it as needed. One that is up to date is not written to."""
    with explained(path):
        _create_private(path)
        db = _open(path)
        try:
            version = schema_version(db)
            db.rows("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA trusted_schema = OFF")
            db.pragma("journal_size_limit", _WAL_KEPT_BYTES)
            if version == 0:
                db.execute(FILE_LAYOUT)
            if db.pragma("journal_mode") != journal and not db.readonly("main"):
                _set_journal(db, journal)
            db.pragma("synchronous", "normal" if journal == "wal" else "full")
            if version == 0:
                _create(db)
            elif version < len(MIGRATIONS):
                _upgrade(db)
        except BaseException:
            db.close()
            raise
    return db


def _open(path: AnyPath) -> Database:
    """Even to read, SQLite makes files beside a WAL database. On a full or read-only disk it has to do without."""
    if os.path.getsize(path) == 1 and not _seems_ours(path):  # SQLite would take it for empty, and write over it
        raise not_ours(path)
    db = Database(path)
    try:
        db.pragma("user_version")
    except (apsw.CantOpenError, apsw.ReadOnlyError, apsw.IOError):
        db.close()
        wal = as_path(f"{os.path.realpath(path)}-wal")
        if wal.exists() and wal.stat().st_size:
            raise  # the latest commits would be missed
        return Database(path, frozen=True)
    except (apsw.NotADBError, apsw.CorruptError):
        db.close()
        if _seems_ours(path):
            raise
        raise not_ours(path) from None
    except BaseException:
        db.close()
        raise
    return db


def _seems_ours(path: AnyPath) -> bool:
    from vibemem.store.recognition import seems_ours

    return seems_ours(as_path(path))


def schema_version(db: Database) -> int:
    """The number of migrations applied. Refuses another program's database, and a newer one."""
    [(application, version, tables)] = db.rows(
        "SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version"
    )
    if application != APPLICATION_ID and tables:
        if db.value("SELECT count(*) = 3 FROM sqlite_schema WHERE name IN ('any_session', 'talk_words', 'tombstone')"):
            raise DamagedError(f"{db.path} has lost the mark in its header. Run `vibemem doctor --repair`.")
        raise not_ours(db.path)
    if version > len(MIGRATIONS):
        raise too_new(db.path)
    return int(version)


def too_new(path: AnyPath) -> StoreError:
    return StoreError(f"{path} was written by a newer vibemem. Upgrade, and restart any vibemem that is running.")


def not_ours(path: AnyPath) -> StoreError:
    return StoreError(f"{path} is not a vibemem database. Name another with --db, or read an export with `import`.")


def migrate(db: Database, up_to: int | None = None) -> None:
    """Apply all the missing steps or none, so that no process meets a schema that was never released."""
    with db.transaction():
        _apply_missing_steps(db, up_to)


def _apply_missing_steps(db: Database, up_to: int | None = None) -> None:
    if missing := MIGRATIONS[schema_version(db) : up_to]:  # another process may have got here first
        for step in missing:
            db.execute(sql_of(step))
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {up_to or len(MIGRATIONS)}")


def _create(db: Database) -> None:
    """One transaction, so that no process ever meets a database that has forgotten its predecessor's deletes."""
    with db.transaction():
        is_first = schema_version(db) == 0
        _apply_missing_steps(db)
        if is_first and places.ledger(db.path).exists():
            from vibemem.deletion import ledger

            ledger.seed(db)


def _upgrade(db: Database) -> None:
    from vibemem.upkeep import snapshots

    with exclusive(db.path, "snapshot", wait=True):
        if schema_version(db) < len(MIGRATIONS):
            snapshots.take(db, "upgrade")
            migrate(db)


def _set_journal(db: Database, journal: str) -> None:
    # SQLite does not use the busy timeout here, and several processes may start on a new database at once.
    for _ in range(200):
        try:
            db.pragma("journal_mode", journal)
            return
        except apsw.BusyError:
            time.sleep(0.025)
    raise BusyError(f"Cannot change the journal mode of {db.path} while it is in use. Close other vibemem processes.")


def _create_private(path: AnyPath) -> None:
    # Only a file that is not there is opened: closing a live one would drop this process's SQLite locks.
    if not os.path.exists(path):
        as_path(path).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        os.close(os.open(path, os.O_CREAT | os.O_RDONLY, 0o600))


@contextmanager
def exclusive(path: AnyPath, job: str, wait: bool) -> Iterator[None]:
    """Let one process at a time do `job`. An empty SQLite file is a lock that every OS frees on death.

    A wait that lasts is logged, and raises BusyError once the holder makes no progress.
    """
    file = places.lock(path, job)
    _create_private(file)
    lock = Database(file)
    try:
        lock.set_busy_timeout(0)
        waiting = None
        while True:
            try:
                lock.execute("PRAGMA journal_mode = OFF; BEGIN IMMEDIATE").fetchall()
                break
            except apsw.BusyError:
                if not wait:
                    raise BusyError(f"Another vibemem is already running `{job}`. Try again when it ends.") from None
                waiting = waiting or _new_wait([file], f"holds vibemem's `{job}` lock")
                waiting.pause()
        yield
    finally:
        lock.close()


def _new_wait(files: list[str], doing: str) -> "Wait":
    from vibemem.store.waiting import Wait  # psutil is slow to import, and few commands ever wait

    return Wait(files, doing)


@contextmanager
def explained(path: AnyPath) -> Iterator[None]:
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
