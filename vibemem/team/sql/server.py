"""A connection to the team's server that never waits long, and its errors put into words."""

import socket
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, Self

from vibemem.base.errors import CancelledError, RefusedError, TeamError
from vibemem.team import address
from vibemem.team.sql.schema import MIGRATIONS
from vibemem.text.clean import one_line

with suppress(ImportError):  # `address` names the extra
    import psycopg.sql

PATIENCE_SECONDS = 8.0
"""For one statement."""
_BYTES_A_SECOND = 50_000  # the slowest line on which a large message still goes through
_SETTINGS = """SET LOCAL search_path = pg_catalog, pg_temp; SET LOCAL jit = off; SET LOCAL statement_timeout = {:.0f};
               SET LOCAL lock_timeout = {:.0f}; SET LOCAL idle_in_transaction_session_timeout = '5min'"""
# No command of a member's locks a whole table, but the right to delete one's own rows allows it.
_LOCKERS = """SELECT DISTINCT usename::text, pid FROM pg_locks JOIN pg_stat_activity USING (pid)
              JOIN pg_class ON pg_class.oid = relation
              WHERE granted AND datname = current_database() AND relnamespace = to_regnamespace('vibemem')
              AND mode IN ('ShareLock', 'ShareRowExclusiveLock', 'ExclusiveLock', 'AccessExclusiveLock')"""
_NOT_A_MEMBER = "{role} is not a member of the team at {server}. Its owner can run `vibemem team admit URL {role}`."


class Server:
    def __init__(
        self, url: str, is_cancelled: Callable[[], bool] = lambda: False, patience: float | None = None
    ) -> None:
        self.name = address.name_of(url)
        self.member = ""
        """Known once a member's transaction has begun."""
        self._is_cancelled, self._patience = is_cancelled, patience or PATIENCE_SECONDS
        try:
            self._connection = psycopg.connect(autocommit=True, prepare_threshold=None, **address.parameters(url))
        except psycopg.Error as error:
            raise TeamError(
                f"Cannot reach the team's server at {self.name}: {_reason(error)}. {_remedy(error)}"
            ) from None
        info = self._connection.info
        self.role, self.version = info.user, info.server_version
        self.reached = {"host": info.host, "port": str(info.port), "dbname": info.dbname, "user": info.user}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._connection.close()

    def rows(self, sql: str, *values: Any, size: int = 0) -> list[Any]:
        """`size` is about how many bytes travel, if they are many."""
        with self._explained(), self._watched(self._patience + size / _BYTES_A_SECOND):
            cursor = self._connection.execute(sql.encode(), values or None, binary=bool(values))
            while cursor.nextset():
                pass
            return cursor.fetchall() if cursor.description else []

    def column(self, sql: str, *values: Any) -> list[Any]:
        return [row[0] for row in self.rows(sql, *values)]

    def value(self, sql: str, *values: Any) -> Any:
        return next(iter(self.column(sql, *values)), None)

    def insert(self, table: str, types: dict[str, str], rows: Sequence[Sequence[Any]], size: int = 0) -> None:
        """As one array for each column, since COPY is refused under a row policy."""
        arrays = ", ".join(f"%b::{type}[]" for type in types.values())
        if rows:
            insert = f"INSERT INTO vibemem.{table} ({', '.join(types)}) SELECT * FROM unnest({arrays})"
            self.rows(insert, *map(list, zip(*rows, strict=True)), size=size)

    def quoted(self, name: str) -> str:
        return psycopg.sql.Identifier(name).as_string(self._connection)

    @contextmanager
    def transaction(self, mode: str = "", first: str = "SELECT") -> Iterator[list[Any]]:
        """It yields the rows of `first`, which shares its first round trip.

        After any error but a RefusedError, close the connection.
        """
        # The server's own limit ends what this side has given up on. That for a lock comes first, to name the cause.
        settings = _SETTINGS.format(self._patience * 10_000, self._patience * 500)
        try:
            yield self.rows(f"BEGIN {mode}; {settings}; {first}")
        except RefusedError:
            self.rows("ROLLBACK")
            raise
        self.rows("COMMIT")

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self._as_member(""):
            yield

    @contextmanager
    def reading(self) -> Iterator[None]:
        """All reads see one state."""
        with self._as_member("ISOLATION LEVEL REPEATABLE READ READ ONLY"):
            yield

    @cached_property
    def pgvector(self) -> str | None:
        """The quoted name of its schema, if the store has vectors."""
        name: str | None = self.value(
            """SELECT typnamespace::regnamespace::text FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
               WHERE attrelid = to_regclass('vibemem.vector') AND attname = 'embedding'"""
        )
        return name

    def check_version(self, version: int) -> None:
        if version > len(MIGRATIONS):
            raise TeamError(f"The team's store at {self.name} was made by a newer vibemem. Upgrade vibemem.")
        if version < len(MIGRATIONS):
            raise TeamError(f"The team's store at {self.name} is outdated. Its owner can run `vibemem team init URL`.")

    @contextmanager
    def _as_member(self, mode: str) -> Iterator[None]:
        """Reading `store` also keeps a migration waiting until the transaction ends."""
        with self.transaction(mode, "SELECT version, vibemem.me() FROM vibemem.store") as store:
            if not store or not store[0][1]:
                raise TeamError(_NOT_A_MEMBER.format(role=self.role, server=self.name))
            version, self.member = store[0]
            self.check_version(version)
            yield

    @contextmanager
    def _watched(self, seconds: float) -> Iterator[None]:
        """A server that hangs, or a line that has gone dead, sends no error. Cutting the line makes one."""
        done, deadline = threading.Event(), time.monotonic() + seconds

        def watch() -> None:
            while not done.wait(0.05):
                if self._is_cancelled() or time.monotonic() > deadline:
                    with suppress(psycopg.Error):
                        self._connection.cancel_safe(timeout=1)
                    if not done.wait(0.2):
                        with suppress(OSError, psycopg.Error), socket.socket(fileno=socket.dup(line)) as copy:
                            copy.shutdown(socket.SHUT_RDWR)
                    return

        line = self._connection.fileno()
        threading.Thread(target=watch, daemon=True).start()
        try:
            yield
        except psycopg.OperationalError:
            if self._is_cancelled():
                raise CancelledError("Interrupted.") from None
            if time.monotonic() > deadline:
                raise TeamError(
                    f"The team's server at {self.name} did not answer in {seconds:.0f} seconds. Try again later."
                ) from None
            raise
        finally:
            done.set()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (psycopg.errors.UndefinedTable, psycopg.errors.InvalidSchemaName):
            raise TeamError(
                f"The database at {self.name} has no team store. Its owner can run `vibemem team init URL`."
            ) from None
        except psycopg.errors.LockNotAvailable:
            raise TeamError(self._on_locks()) from None
        except (psycopg.DataError, psycopg.errors.CheckViolation, psycopg.errors.ProgramLimitExceeded) as error:
            raise RefusedError(f"The team's server at {self.name} cannot take it: {_reason(error)}.") from None
        except psycopg.Error as error:
            if isinstance(error, psycopg.errors.InsufficientPrivilege) and "schema vibemem" in str(error):
                raise TeamError(_NOT_A_MEMBER.format(role=self.role, server=self.name)) from None
            remedy = "Try again later." if isinstance(error, psycopg.OperationalError) else "Ask the team's owner."
            raise TeamError(f"The team's server at {self.name} failed: {_reason(error)}. {remedy}") from None

    def _on_locks(self) -> str:
        for role, process in self.rows(f"ROLLBACK; {_LOCKERS}"):
            return (
                f"The team's store at {self.name} is locked by {one_line(role, 64)}. If that lasts, they or the "
                f"server's administrator can end it: SELECT pg_terminate_backend({process})"
            )
        return f"The team's store at {self.name} is busy with another change. Try again later."


def _reason(error: Exception) -> str:
    """Only the first line, since the details may quote a row."""
    return one_line(str(error).partition("\n")[0].rpartition("failed: ")[2], 200).rstrip(".")


def _remedy(error: Exception) -> str:
    if "password" in str(error):
        return f"Put the password in {address.PASSWORD_FILE} or PGPASSWORD: vibemem keeps none."
    if "does not match host name" in str(error):
        return "Put the name that the certificate has into the URL."
    if "does not support SSL" in str(error):
        return "Another machine needs verified TLS. Its owner can turn on `ssl`; ?sslmode=disable does without."
    if "SSL" in str(error) or "certificate" in str(error):
        return "Another machine needs verified TLS. Name its authority with ?sslrootcert=FILE in the URL."
    return "Check the URL, and that the server is running."
