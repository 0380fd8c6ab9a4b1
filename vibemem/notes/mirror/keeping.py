"""Keeping the mirror in step. Its commits come from the database, never from the folder, where a person may edit."""

import os
from collections.abc import Iterator
from pathlib import Path

from vibemem.base import files, paths
from vibemem.base.errors import InvalidInputError, StoreError
from vibemem.config import Settings
from vibemem.notes import revisions
from vibemem.notes.context import NoteContext
from vibemem.notes.files import documents
from vibemem.notes.files.exporting import Exporter
from vibemem.notes.mirror import location, repository
from vibemem.notes.mirror.erasing import Eraser, named_in
from vibemem.notes.mirror.location import Location
from vibemem.notes.results import NoteMirror, Skipped
from vibemem.notes.sql import records
from vibemem.store import patterns
from vibemem.store.database import Database
from vibemem.store.locks import exclusive

_EDITED = "It is not as vibemem wrote it. Take the edit with `vibemem note import`, or remove the file."


def start(db: Database, settings: Settings, folder: Path) -> NoteMirror:
    if settings.sync_folder and folder.resolve().is_relative_to(settings.sync_folder.resolve()):
        raise InvalidInputError(f"{folder} is in the sync folder, and a mirror is not encrypted. Name another folder.")
    with exclusive(db.path, "mirror", wait=True), repository.explained(folder):
        if not _is_ours(db, folder):
            if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
                raise InvalidInputError(f"{folder} is not a mirror of this memory. Name a new or an empty folder.")
            repository.create(folder, db.path.resolve())
            location.save(db.path, Location(folder, _erasures(db)))
        if not (known := location.load(db.path)) or known.folder != folder:
            location.save(db.path, known := Location(folder))
        return _update(db, settings, known)


def stop(db: Database) -> None:
    with exclusive(db.path, "mirror", wait=True):
        paths.mirror(db.path).unlink(missing_ok=True)


def update(db: Database, settings: Settings, *, only_to_erase: bool = False) -> NoteMirror | None:
    """None if there is no mirror, or with `only_to_erase` nothing to erase."""
    with exclusive(db.path, "mirror", wait=True):
        if not (known := location.load(db.path)) or (only_to_erase and known.erased == _erasures(db)):
            return None
        with repository.explained(known.folder):
            if not _is_ours(db, known.folder):
                raise StoreError(
                    f"The mirror is no longer at {known.folder}. Say where it is with `vibemem note mirror DIR`, "
                    "or end it with `vibemem note mirror --stop`."
                )
            return _update(db, settings, known)


def _is_ours(db: Database, folder: Path) -> bool:
    """A database that has moved keeps its mirror."""
    maker = repository.maker_of(folder)
    return maker is not None and (not maker.exists() or maker == db.path.resolve())


def _erasures(db: Database) -> str:
    return revisions.checksum(" ".join([*records.erasures(db), *sorted(patterns.applied(db))]))


def _update(db: Database, settings: Settings, known: Location) -> NoteMirror:
    folder, eraser = known.folder, Eraser(db, settings)
    with db.snapshot():
        exporter = Exporter(NoteContext(db, settings, str(folder)), {"all_projects": True, "state": "active"}, False)
        wanted = {name: documents.as_markdown(each).encode() for name, each in exporter.by_file_name().items()}
        report = NoteMirror(str(folder), len(wanted), rebuilt=(erasures := _erasures(db)) != known.erased)
        report.skipped = _write_files(folder, wanted, exporter, eraser)
        if report.rebuilt:
            repository.rebuild(folder, eraser.file, eraser.redacted)
            report.still_held = list(_still_held(folder, wanted, eraser))
    committed = {name.encode(): content for name, content in wanted.items()}
    report.committed = repository.commit(folder, committed, lambda content: bool(named_in(content)))
    repository.make_private(folder)
    if report.rebuilt and not report.still_held:
        location.save(db.path, Location(folder, erasures))
    return report


def _write_files(folder: Path, wanted: dict[str, bytes], exporter: Exporter, eraser: Eraser) -> list[Skipped]:
    """Returns those that were left as they are, since they hold what the database does not."""
    last_written, skipped = repository.last_written(folder), []
    for draft in folder.glob(".*.md.*.tmp"):
        draft.unlink()
    for name in sorted({*wanted, *(path.name for path in folder.glob("*.md"))}):
        content = _content_of(path := folder / name)
        if content == wanted.get(name) or not (name in wanted or named_in(content)):
            continue
        is_untouched = content == last_written.get(os.fsencode(name)) and (
            eraser.revision_in(content) or eraser.is_barred(content)
        )
        if path.is_symlink() or (path.exists() and not is_untouched and exporter.reason_to_keep(path)):
            skipped.append(Skipped(str(path), _EDITED))
        elif name in wanted:
            files.write_bytes(path, wanted[name])
        else:
            path.unlink()
    return skipped


def _still_held(folder: Path, wanted: dict[str, bytes], eraser: Eraser) -> Iterator[str]:
    for path in sorted(folder.rglob("*.md")):
        is_touched = named_in(content := _content_of(path)) and content != wanted.get(path.name)
        if is_touched and (eraser.is_barred(content) or eraser.redacted(content) != content):
            yield str(path)


def _content_of(path: Path) -> bytes:
    """In UTF-8, however it was saved. Empty if it is not there, or is no text."""
    try:
        return documents.read_text(path).encode()
    except InvalidInputError:
        return b""
