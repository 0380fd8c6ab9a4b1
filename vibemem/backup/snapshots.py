"""Whole copies of the database, kept beside it for a repair to start from. Writing them needs the `snapshot` lock."""

import filecmp
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import apsw

from vibemem.backup.comparing import descends, is_whole, lacking_messages
from vibemem.backup.drafts import draft
from vibemem.backup.integrity import SIGNS_OF_DAMAGE, damage_to_data, damage_to_tables
from vibemem.backup.rescue import rescued
from vibemem.backup.salvage import salvage
from vibemem.base import paths, times
from vibemem.base.errors import DamagedError, StoreError
from vibemem.base.files import flush, move_over, scratch_folder
from vibemem.config import Settings
from vibemem.notes.derived import subject
from vibemem.notes.maintenance import lacking
from vibemem.store import ledger, marks, tombstones
from vibemem.store.database import Database
from vibemem.store.duplicates import original_of
from vibemem.store.schema import migrate, schema_version
from vibemem.store.sessions import is_stored
from vibemem.store.versions import archived_in, find_copy
from vibemem.text.phrases import counted_each
from vibemem.text.scrub import Scrubber


class UnreadableError(Exception):
    """What the snapshot holds cannot be told."""


def time_stamp() -> str:
    """For file names that sort by age."""
    return f"{datetime.now(UTC):%Y%m%dT%H%M%S.%f}Z"


def is_due(db: Path) -> bool:
    return not any(0 <= times.now() - path.stat().st_mtime * 1000 < times.DAY_MS for path in paths.snapshots(db))


def take_before_upgrade(db: Database) -> None:
    """An upgrade that is killed or runs out of room is tried again by every command, and must not fill the disk."""
    newest = take(db, "upgrade")
    for earlier in paths.snapshots(db.path):
        if earlier != newest and filecmp.cmp(earlier, newest, shallow=False):
            earlier.unlink()


def take(db: Database, reason: str) -> Path:
    """Add a snapshot. A damaged database raises DamagedError, and so displaces no sound one."""
    path = paths.snapshot_folder(db.path) / f"{time_stamp()}-{reason}.db"
    with scratch_folder(paths.backup_drafts(db.path)) as scratch:
        with draft(scratch / path.name, like=db) as copy:
            if faults := damage_to_data(copy):
                raise DamagedError(f"{db.path} is damaged ({faults[0]}). Run `vibemem doctor --repair`.")
            if reason == "purge":
                copy.execute("DELETE FROM erasure")  # or restoring it would set off another
        _put_in_place(copy.path, path)
    return path


def rotate(db: Database, settings: Settings, newest: Path) -> None:
    """Drop the others, but none that is damaged or holds what the database lacks."""
    for old in set(paths.snapshots(db.path)) - {newest}:
        with suppress(UnreadableError):
            if not lost(db, old, settings) and is_sound(old):
                old.unlink()


def replace_all(db: Database, settings: Settings, damaged_too: bool) -> list[Path]:
    """Leave no snapshot with text that the database has erased. Returns the damaged ones that had to stay."""
    if not (old := paths.snapshots(db.path)):
        return []
    take(db, "purge")
    left = []
    for path in old:
        try:
            is_needless = not lost(db, path, settings)
        except UnreadableError:
            is_needless = False
        if is_needless:
            path.unlink()
        elif damaged_too or is_sound(path):
            _rewrite_redacted(db, path, settings)
        else:
            left.append(path)
    return left


def is_sound(snapshot: Path) -> bool:
    with suppress(UnreadableError), _opened(snapshot) as db:
        return not damage_to_data(db)
    return False


def can_be_listed(snapshot: Path) -> bool:
    """Much quicker than `is_sound`."""
    with suppress(UnreadableError), _opened(snapshot):
        return True
    return False


def lost(db: Database, snapshot: Path, settings: Settings) -> list[str]:
    """The sessions and notes of which the snapshot holds what the database lacks, as after a backup was put back."""
    removed = ledger.current(db)
    scrubber = Scrubber(settings.redact_patterns, settings.redact_personal)
    sessions = []
    with _opened(snapshot) as old:
        given = marks.stored(old) if old.table_exists("main", "mark") else []
        marked = {mark.session for mark in given if marks.is_news(db, mark)}
        for theirs in archived_in(old):
            family = (theirs.id, theirs.parent, original_of(theirs.id))
            if theirs.id in removed.pruned or removed.purged.keys() & family:
                continue
            if theirs.id in marked and is_stored(db, theirs.id):
                sessions.append(theirs.id)
            if (ours := find_copy(db, theirs.id, theirs.writer)) and descends(db, ours, theirs):
                continue
            if not is_whole(old, theirs):
                raise UnreadableError
            if next(lacking_messages(db, old, theirs, scrubber), None) is not None:
                sessions.append(theirs.id)
        notes = [note for note in map(subject, lacking(db, old, damaged_too=True)) if note not in removed.purged]
    return [*dict.fromkeys(sessions), *notes]


def in_words(subjects: list[str]) -> str:
    notes = sum(each.startswith(subject("")) for each in subjects)
    return counted_each({"session": len(subjects) - notes, "note": notes})


@contextmanager
def _opened(snapshot: Path) -> Iterator[Database]:
    try:
        with closing(Database(snapshot)) as db:
            if not schema_version(db) or damage_to_tables(db, "session", "copy", "note_revision"):
                raise UnreadableError
            yield db
    except (*SIGNS_OF_DAMAGE, StoreError, OSError, apsw.CantOpenError, apsw.IOError) as error:
        raise UnreadableError from error


def _rewrite_redacted(db: Database, snapshot: Path, settings: Settings) -> None:
    """Rewrite a snapshot that cannot be spared, redacted and without what was purged."""
    with scratch_folder(paths.backup_drafts(db.path)) as scratch:
        with draft(scratch / snapshot.name) as clean, rescued(snapshot, scratch, [db.path]) as (old, _):
            migrate(clean)
            with clean.transaction():
                clean.executemany("INSERT INTO purged (subject) VALUES (?)", zip(ledger.current(db).purged))
                for action in ledger.of_database(old).actions:
                    tombstones.apply(clean, action)
            salvage(clean, old, settings)
            clean.execute("DELETE FROM purged")
        _put_in_place(clean.path, snapshot)
    with suppress(UnreadableError):
        if not lost(db, snapshot, settings):
            snapshot.unlink()


def _put_in_place(finished: Path, path: Path) -> None:
    flush(finished)
    path.parent.mkdir(mode=0o700, exist_ok=True)
    move_over(finished, path)
