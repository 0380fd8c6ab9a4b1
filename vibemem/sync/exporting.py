"""Writing exchange files."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import apsw

from vibemem import config
from vibemem.agents.roots import find_roots
from vibemem.base import files, paths
from vibemem.base.errors import InvalidInputError, NotFoundError, StoreError
from vibemem.base.filters import Filters
from vibemem.base.progress import OnProgress, Progress
from vibemem.config import Settings
from vibemem.notes.derived import subject
from vibemem.store import migrations, sources, tombstones
from vibemem.store.copies import CopyId
from vibemem.store.database import Database
from vibemem.sync import format, notes
from vibemem.sync.checks import MalformedError
from vibemem.sync.reports import ExportReport, FileInTheWayError
from vibemem.sync.sql import exchange_file, queries, untrusted
from vibemem.sync.sql.contents import SENDABLE, Catalog, ExportContents, RowId
from vibemem.sync.tables import ACTION_TABLES, HOSTS, MARKS, TOMBSTONES
from vibemem.text.phrases import counted
from vibemem_providers.registry import installed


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
    began = time.time()
    with db.snapshot():
        held = SENDABLE.catalog(db)
        copies, rows = list(held.copies), list(held.rows)
        if any(filters.values()):
            copies, rows = _chosen(db, settings, held, filters)
        done, total = 0, sum(held.copies[id].messages for id in copies)
        with explained_writing(path), files.replacing(path) as draft, exchange_file.writing(db, held, draft) as writer:
            writer.add_rows(rows)
            for id in oldest_first(held, copies):
                writer.add_copy(id)
                done += held.copies[id].messages
                if progress:
                    progress(Progress("Exporting", done, total))
            config.check_current(settings)
        shown = queries.shown_message_counts(db)
    _remove_drafts(path, began)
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


def _remove_drafts(path: Path, before: float) -> None:
    """An export that was killed leaves one that is hidden, large and in the clear. One at work has written since."""
    for draft in paths.drafts(path):
        with suppress(OSError):
            if draft.stat().st_mtime < before:
                draft.unlink()


def _chosen(db: Database, settings: Settings, held: Catalog, filters: Filters) -> tuple[list[CopyId], list[RowId]]:
    """The sessions and notes that pass the filters, and the tombstones of those that would if they were not deleted."""
    ids = queries.sessions_passing(db, filters)
    if filters.get("session"):
        _refuse_excluded(db, queries.sessions_passing(db, {"session": filters["session"]}))
    noted = notes.passing(db, settings, filters)
    subjects = {*ids, *map(subject, noted)}
    actions = [row for row in held.rows if row.table in ACTION_TABLES and row.key in subjects]
    actors = [RowId(HOSTS, held.rows[row][2]) for row in actions]
    marks = [id for id, row in held.rows.items() if id.table is MARKS and row[1] in ids]
    rows = actions + actors + marks + notes.rows_of(held, noted)
    return [copy for copy in held.copies if copy.session in ids], rows


def _refuse_excluded(db: Database, named: set[str]) -> None:
    """A sub-agent that ran in an excluded project is only left out."""
    for id in sorted(named - queries.not_excluded(db)):
        if named.isdisjoint(tombstones.ancestry(db, id)[1:]):
            raise NotFoundError(f"Session {id} is covered by `exclude` in the config, so nothing was exported.")


def _refuse_agents_file(db: Database, settings: Settings, path: Path) -> None:
    """Whatever consent was given, and through whichever link either is reached."""
    folders = {os.path.realpath(each) for start in (path, path.resolve()) for each in (start, *start.parents)}
    for agent, roots in find_roots(settings).items():
        for root in () if installed().providers[agent].project_file else roots:  # a project is the user's folder
            if os.path.realpath(root) in folders:
                raise InvalidInputError(f"{path} is in {agent}'s folder {root}, which is only read. Name another file.")
    for source in sources.locations(db) if path.exists() else ():
        with suppress(OSError):
            if os.path.samefile(source.path, path):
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
    application, earlier = None, set[str]()
    with (
        suppress(apsw.Error, MalformedError),
        closing(untrusted.open_untrusted(path, untrusted.is_in_use(path))) as existing,
    ):
        if (application := existing.pragma("application_id")) == format.APPLICATION_ID:
            untrusted.check_plain(existing, ExportContents.tables)
            held = ExportContents().catalog(existing)
            earlier = {*(id.session for id in held.copies), *map(subject, notes.revised_in(held, held.rows))}
    if application == migrations.APPLICATION_ID:
        raise InvalidInputError(f"{path} is a vibemem database, and may be an only copy. Name another file.")
    if application != format.APPLICATION_ID and os.path.getsize(path) and not overwrite:
        raise FileInTheWayError(f"{path} exists and is not a vibemem export.")
    if not overwrite and (lacking := earlier - queries.known_subjects(db)):
        what = counted(len(lacking), "session or note", "sessions or notes")
        raise FileInTheWayError(f"{path} holds {what} that this memory lacks. `vibemem import` takes them in.")
