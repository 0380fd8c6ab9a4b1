"""What every part of `Memory` shares: the connection."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Self

from vibemem import config
from vibemem.config import Settings
from vibemem.deletion.rules import enforce
from vibemem.errors import InvalidInputError
from vibemem.store.database import Database, connect, explained

if TYPE_CHECKING:
    from pathlib import Path


class Connected:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._db = connect(settings.db_file, settings.journal)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def path(self) -> "Path":
        """The database file."""
        return self._settings.db

    def close(self) -> None:
        self._db.close()

    def interrupt(self) -> None:
        """From another thread: make the call that is running raise CancelledError."""
        self._db.cancelled = True
        self._db.interrupt()

    @contextmanager
    def _using(self) -> Iterator[Database]:
        """Every call that serves, stores or sends text comes through here, and so meets today's privacy rules."""
        with self._using_as_is() as db:
            self._settings = enforce(db, self._settings)
            yield db

    @contextmanager
    def _using_as_is(self) -> Iterator[Database]:
        self._db.cancelled = False
        with explained(self._db.file):
            self._settings = config.refreshed(self._settings)
            yield self._db

    @contextmanager
    def _reading(self) -> Iterator[Database]:
        with self._using() as db, db.snapshot():
            yield db


def as_ids(without: Sequence[str]) -> tuple[str, ...]:
    """One id is a sequence too, of its letters."""
    return (without,) if isinstance(without, str) else tuple(without)


def check_range(name: str, value: int, least: int, most: int | None = None) -> None:
    if value < least or (most is not None and value > most):
        allowed = f"{least} or more" if most is None else f"from {least} to {most}"
        raise InvalidInputError(f"The {name} must be {allowed}, not {value}.")
