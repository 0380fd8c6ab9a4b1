"""What every part of `Memory` shares: the connection."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Self

from vibemem import config
from vibemem.config import Settings
from vibemem.deletion.rules import enforce
from vibemem.errors import InvalidInputError, ReplacedError
from vibemem.store.database import Database, connect, explained

if TYPE_CHECKING:
    from pathlib import Path


class Connected:
    def __init__(self, settings: Settings) -> None:
        self._configured = self._settings = settings
        """The latter also has the redaction patterns of the person's other machines."""
        self._db = connect(settings.db_file, settings.journal)
        self._opened = os.stat(settings.db_file)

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
            self._enforce()
            yield db

    @contextmanager
    def _using_as_is(self) -> Iterator[Database]:
        self._db.cancelled = False
        with explained(self._db.file):
            self._refresh()
            yield self._db

    def _enforce(self) -> Settings:
        self._settings = enforce(self._db, self._configured)
        return self._settings

    def _refresh(self) -> None:
        self._configured = config.refreshed(self._configured)
        with suppress(FileNotFoundError):
            if os.path.samestat(self._opened, os.stat(self._db.file)):
                return
        raise ReplacedError(f"{self._db.file} was removed or replaced while it was open. Start vibemem again.")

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
