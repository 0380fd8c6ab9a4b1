"""Writing exchange files."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import apsw

from vibemem import config
from vibemem.agents.roots import find_roots
from vibemem.base import files, paths
from vibemem.base.errors import DamagedError, InvalidInputError, StoreError
from vibemem.base.filters import Filters
from vibemem.base.progress import OnProgress, Progress
from vibemem.config import Settings
from vibemem.notes.derived import subject
from vibemem.store import migrations, sessions
from vibemem.store.database import Database
from vibemem.store.filters import select
from vibemem.sync import format, notes
from vibemem.sync.checks import MalformedError
from vibemem.sync.format import CopyHeader, CopyId, Turn, verified
from vibemem.sync.reports import ExportReport, FileInTheWayError
from vibemem.sync.sql import untrusted
from vibemem.sync.sql.contents import SENDABLE, Catalog, RowId
from vibemem.sync.tables import ACTION_TABLES, HOSTS, TOMBSTONES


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
            turns = SENDABLE.turns_at(self._db, stored, places)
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
            self._out.pragma("user_version", format.DELTA_VERSION)


@contextmanager
def writing(
    db: Database, held: Catalog, draft: Path, schema: str = format.SCHEMA, page_bytes: int = 4096
) -> Iterator[ExportWriter]:
    """Fill `draft`, an empty file that the caller throws away on any error."""
    with closing(apsw.Connection(str(draft), flags=apsw.SQLITE_OPEN_READWRITE)) as out:
        out.execute("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF").fetchall()
        format.create(out, schema, page_bytes)
        out.execute("BEGIN")
        yield ExportWriter(db, held, out)
        out.execute("COMMIT")


@contextmanager
def explained_writing(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, apsw.FullError, apsw.IOError, apsw.CantOpenError) as error:
        if not os.path.isdir(path.parent):
            raise StoreError(f"Cannot write to {path}: {path.parent} is not a folder. Create or mount it.") from error
        reason = getattr(error, "strerror", None) or error
        raise StoreError(f"Cannot write to {path}: {reason}. Check the path, permissions and free space.") from error


def oldest_first(held: Catalog, copies: Iterable[CopyId]) -> list[CopyId]:
    """Sessions that have ended lie together, in files that a sync never has to write again."""
    return sorted(copies, key=lambda id: (held.copies[id].updated, id))


def export(
    db: Database, settings: Settings, path: Path, filters: Filters, overwrite: bool, progress: OnProgress | None
) -> ExportReport:
    _refuse_agents_file(db, settings, path)
    _check_target(db, path, overwrite)
    with db.snapshot():
        held = SENDABLE.catalog(db)
        copies, rows = list(held.copies), list(held.rows)
        if any(filters.values()):
            copies, rows = _chosen(db, settings, held, filters)
        done, total = 0, sum(held.copies[id].messages for id in copies)
        with explained_writing(path), files.replacing(path) as draft, writing(db, held, draft) as writer:
            writer.add_rows(rows)
            for id in oldest_first(held, copies):
                writer.add_copy(id)
                done += held.copies[id].messages
                if progress:
                    progress(Progress("Exporting", done, total))
            config.check_current(settings)
        shown = dict(db.rows("SELECT id, messages FROM active_session"))
    exported = {id.session for id in copies} & shown.keys()
    return ExportReport(
        path=str(path),
        sessions=len(exported),
        messages=sum(shown[session] for session in exported),
        notes=len(notes.revised_in(held, rows)),
        tombstones=sum(id.table is TOMBSTONES for id in rows),
        bytes=path.stat().st_size,
        warnings=held.warnings,
        complete=not held.warnings,
    )


def _chosen(db: Database, settings: Settings, held: Catalog, filters: Filters) -> tuple[list[CopyId], list[RowId]]:
    """The sessions and notes that pass the filters, and the tombstones of those that would if they were not deleted."""
    selection = select(db, filters)
    keys = set(sessions.newest_keys(db, selection))
    keys.update(db.column(f"SELECT key FROM any_session s WHERE hidden AND {selection.where}", *selection.values))
    ids = {id for key, id in db.rows("SELECT key, id FROM session") if key in keys}
    noted = notes.passing(db, settings, filters)
    subjects = {*ids, *map(subject, noted)}
    tombstones = [row for row in held.rows if row.table in ACTION_TABLES and row.key in subjects]
    actors = [RowId(HOSTS, held.rows[row][2]) for row in tombstones]
    return [copy for copy in held.copies if copy.session in ids], tombstones + actors + notes.rows_of(held, noted)


def _refuse_agents_file(db: Database, settings: Settings, path: Path) -> None:
    """Whatever consent was given, and through whichever link either is reached."""
    folders = {os.path.realpath(each) for start in (path, path.resolve()) for each in (start, *start.parents)}
    for agent, roots in find_roots(settings).items():
        for root in roots:
            if os.path.realpath(root) in folders:
                raise InvalidInputError(f"{path} is in {agent}'s folder {root}, which is only read. Name another file.")
    for source in db.column("SELECT path FROM source") if path.exists() else ():
        with suppress(OSError):
            if os.path.samefile(source, path):
                raise InvalidInputError(f"{path} is an agent's transcript, which is only read. Name another file.")


def _check_target(db: Database, path: Path, overwrite: bool) -> None:
    target, live = path.resolve(), db.path.resolve()
    own = {live, *paths.companions(live), paths.ledger(live), *paths.beside(live)}
    if not own.isdisjoint([target, *target.parents]) or (path.exists() and path.samefile(live)):
        raise InvalidInputError(f"{path} belongs to the database that is being exported. Name another file.")
    if not path.exists():
        return
    if not path.is_file():
        raise InvalidInputError(f"{path} is not a file. Name one, such as {path / 'memory.vibemem'}.")
    application = None
    with suppress(apsw.Error), closing(untrusted.open_untrusted(path, untrusted.is_in_use(path))) as existing:
        application = existing.pragma("application_id")
    if application == migrations.APPLICATION_ID:
        raise InvalidInputError(f"{path} is a vibemem database, and may be an only copy. Name another file.")
    if application != format.APPLICATION_ID and os.path.getsize(path) and not overwrite:
        raise FileInTheWayError(f"{path} exists and is not a vibemem export.")


def _blanks(count: int) -> str:
    return ", ".join("?" * count)
