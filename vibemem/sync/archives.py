"""A file to merge, of whichever kind. Whatever is wrong with it comes out as a BadFileError."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import apsw

from vibemem.base.errors import InvalidInputError
from vibemem.store import migrations
from vibemem.store.copies import CopyId
from vibemem.sync import format
from vibemem.sync.checks import MalformedError
from vibemem.sync.format import CopyHeader, Turn
from vibemem.sync.sql import untrusted, vibecockpit
from vibemem.sync.sql.contents import Contents, DatabaseContents, ExportContents, SealedContents
from vibemem.text.clean import one_line


class BadFileError(InvalidInputError):
    def __init__(self, path: Path, fault: str, remedy: str, damaged: bool = False) -> None:
        super().__init__(f"{path} {fault}. {remedy}")
        self.path = path
        self.fault = fault
        self.damaged = damaged
        """Its bytes are wrong, as opposed to out of reach or too new."""


class Stamp(NamedTuple):
    size: int
    modified_ns: int
    inode: int


class Archive:
    """It opens its file whenever it needs to, so `close` only spares a file handle."""

    is_sealed = False
    """Whether only a holder of the key can have written it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._db: apsw.Connection | None = None
        self._sizes: dict[tuple[CopyId, int], int] = {}
        with self._explained():
            self.stamp = self._stat()
            self._in_use = untrusted.is_in_use(path)
            db = self._index()
            self._contents = self._recognise(db)
            self._check_size()
            marks = db.pragma("application_id"), db.pragma("user_version")
            self.has_deltas = marks == (format.APPLICATION_ID, format.DELTA_VERSION)
            untrusted.check_plain(db, self._contents.tables)
            self.catalog = self._contents.catalog(db)
            self._infos = dict(self.catalog.copies)

    def close(self) -> None:
        if self._db is not None:
            self._db.close(force=True)
            self._db = None

    def header(self, copy: CopyId) -> CopyHeader:
        info = self._infos[copy]
        with self._explained(copy):
            header = self._contents.header(self._index(), info.key).checked()
            if header[:3] != (*copy, info.generation):
                raise MalformedError("two copies have one key")
            return header

    def turns(self, copy: CopyId, start: int = 0) -> Iterator[Turn]:
        with self._explained(copy):
            yield from islice(self._contents.turns(self._connection(), self._infos[copy].key), start, None)
            if not self._in_use and self._stat() != self.stamp:
                raise BadFileError(self.path, "changed while it was being read", "Try again.")

    def only_appends_to(self, copy: CopyId, generation: int, messages: int) -> bool:
        """Whether it knows that its version begins with all of that one."""
        return False

    def verify(self, copy: CopyId, start: int = 0) -> int:
        """Read a copy through, so that a fault shows before anything is stored. Returns the length of its text."""
        if (copy, start) not in self._sizes:
            with self._explained(copy):
                turns = format.verified(self.turns(copy, start), self._infos[copy].messages - start)
                self._sizes[copy, start] = sum(turn.size for turn in turns)
        return self._sizes[copy, start]

    def _index(self) -> apsw.Connection:
        """For all but the messages."""
        return self._connection()

    def _check_size(self) -> None:
        if self.stamp.size % self._connection().pragma("page_size"):
            raise MalformedError("it ends in the middle of a page")

    def _connection(self) -> apsw.Connection:
        if self._db is None:
            self._db = untrusted.open_untrusted(self.path, self._in_use)
        return self._db

    def _stat(self) -> Stamp:
        status = os.stat(self.path)
        if not stat.S_ISREG(status.st_mode):
            raise BadFileError(self.path, "is not a file", "Name one in it, or for a shared folder use `vibemem sync`.")
        return Stamp(status.st_size, status.st_mtime_ns, status.st_ino)

    def _recognise(self, db: apsw.Connection) -> Contents:
        application, version = db.pragma("application_id"), db.pragma("user_version")
        contents: Contents
        if application == format.APPLICATION_ID:
            contents, newest = SealedContents() if self.is_sealed else ExportContents(), format.DELTA_VERSION
        elif application == migrations.APPLICATION_ID:
            contents, newest = DatabaseContents(deleted=True), len(migrations.MIGRATIONS)
        elif db.table_exists("main", "session_meta") and version >= vibecockpit.VERSION:
            contents, newest = vibecockpit.VibecockpitContents(), vibecockpit.VERSION
        elif not self.stamp.size:
            raise MalformedError("it is empty")
        else:
            raise self._foreign()
        if version > newest:
            raise BadFileError(self.path, "is in a newer format than this vibemem reads", "Upgrade vibemem.")
        return contents

    def _foreign(self) -> BadFileError:
        fault = "is not a vibemem export, a vibemem database or vibecockpit's memory.db"
        remedy = "If it is compressed, unpack it. For chats, name the zip. Or make one with `vibemem export FILE`."
        return BadFileError(self.path, fault, remedy, damaged=True)

    def _damaged(self, reason: object) -> BadFileError:
        fault = f"is cut off or damaged ({one_line(str(reason), 500)})"  # SQLite may quote the file's schema
        return BadFileError(self.path, fault, "Copy or export it again.", damaged=True)

    @contextmanager
    def _explained(self, copy: CopyId | None = None) -> Iterator[None]:
        try:
            try:
                yield
            except apsw.NotADBError as error:
                raise self._foreign() from error
            except (OSError, apsw.CantOpenError, apsw.IOError, apsw.BusyError, apsw.ReadOnlyError) as error:
                fault = f"cannot be read ({getattr(error, 'strerror', None) or error})"
                raise BadFileError(self.path, fault, "Check the path and its permissions.") from error
            except (apsw.Error, MalformedError, UnicodeDecodeError, IndexError) as error:
                reason = "some text is not UTF-8" if isinstance(error, UnicodeDecodeError) else error
                raise self._damaged(f"in {copy.session}: {reason}" if copy else reason) from error
        except BadFileError:
            self.close()
            raise
