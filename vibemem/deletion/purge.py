"""Erasing text for good: first from the tables, in a transaction, and then its traces from every file."""

import os
import shutil
from collections.abc import Callable
from functools import partial
from itertools import filterfalse
from pathlib import Path

import apsw

from vibemem.backup import snapshots
from vibemem.base import audit_log, paths
from vibemem.base.errors import DamagedError, StoreError
from vibemem.config import Settings
from vibemem.notes.embeddable import note_digests
from vibemem.notes.sql import index as note_index
from vibemem.proposals.sql.erasure import forget_quotes
from vibemem.search.vectors import forget_unused
from vibemem.store import fulltext, ledger, traces
from vibemem.store.database import Database, explained
from vibemem.store.locks import exclusive
from vibemem.store.migrations.m1_sessions import FULL_TEXT_TABLES
from vibemem.sync.folder import rewrite_own_files
from vibemem.text.clean import one_line

READER_PATIENCE_MS = 5_000

_Step = Callable[[Database, Settings], list[str]]


def copies_at_stake(db: Path) -> list[str]:
    """Sentences for a preview, on the files that `erase_traces` would remove with consent."""
    found = paths.snapshots(db)
    replaced = "The snapshots will be replaced by a fresh one. What only they hold is kept, as far as it can be read."
    return [replaced] * bool(found) + [
        f"The damaged database {path} will be removed, because text cannot be erased from it."
        + " It may hold the only copy of other text." * (not paths.is_salvaged(path))
        for path in (*paths.set_aside(db), *filterfalse(snapshots.can_be_listed, found))
    ]


def erase_traces(db: Database, settings: Settings, *, consented: bool = False) -> list[str]:
    """Erase what removed text has left behind, if any has. Returns sentences on what is left.

    A damaged file that may be an only copy stays, unless the user has seen `copies_at_stake` and `consented`.
    """
    if not traces.has_traces(db):
        return []
    steps: tuple[_Step, ...] = (
        _rewrite_database,
        _clear_logs_and_drafts,
        partial(_replace_copies, consented=consented),
        _empty_wal,
        rewrite_own_files,
        _rebuild_mirror,
    )
    unfinished: list[str] = []
    with exclusive(db.path, "snapshot", wait=True):
        # Another process may have finished the job while this one waited, and another may add to it.
        last, done = traces.erasure_progress(db, len(steps))
        for number, step in enumerate(steps[done:], done + 1):
            unfinished += _attempt(step, db, settings)
            if not unfinished:  # after a step that failed, the later ones are done now and again next time
                with db.transaction():
                    traces.set_erasure_progress(db, last, number, len(steps))
    ledger.save(db)
    return unfinished + [
        f"The damaged {path} may still hold the text. It may also be the only copy of other text, so it was kept."
        for path in traces.spared_files(db)
    ]


def erase_in_mirror(db: Database, settings: Settings) -> list[str]:
    """For a new `exclude` rule, which leaves the other files as they are. Returns sentences on what is left."""
    return _attempt(_rebuild_mirror, db, settings)


def _attempt(step: _Step, db: Database, settings: Settings) -> list[str]:
    try:
        with explained(db.path):
            return step(db, settings)
    except DamagedError:
        raise  # the snapshots are about to be needed
    except StoreError as error:
        return [f"Traces of the text are left. {error}"]


def _rewrite_database(db: Database, settings: Settings) -> list[str]:
    with db.transaction():
        forget_unused(db, note_digests(db))
        forget_quotes(db)
        note_index.optimize(db)
        for table in FULL_TEXT_TABLES:
            fulltext.optimize(db, table)
    db.vacuum()  # another program may have freed pages of this file with secure_delete off
    return []


def _clear_logs_and_drafts(db: Database, settings: Settings) -> list[str]:
    audit_log.erase_details(db.path)
    if paths.schedule_log(db.path).is_file():
        os.truncate(paths.schedule_log(db.path), 0)  # the scheduled run may have it open
    for file in (db.path, paths.audit_log(db.path), paths.schedule_log(db.path)):
        for draft in paths.drafts(file):
            draft.unlink(missing_ok=True)
    return []


def _replace_copies(db: Database, settings: Settings, consented: bool) -> list[str]:
    """No erasing inside a damaged or half-written file can be trusted."""
    spared = snapshots.replace_all(db, settings, damaged_too=consented)
    for path in paths.set_aside(db.path):
        if consented or paths.is_salvaged(path):
            for file in (*paths.companions(path), path):
                file.unlink(missing_ok=True)
        else:
            spared.append(path)
    with db.transaction():
        traces.set_spared_files(db, spared)
    needless = [paths.backup_drafts(db.path)] + [paths.set_aside_folder(db.path)] * (not paths.set_aside(db.path))
    for folder in filter(Path.is_dir, needless):
        shutil.rmtree(folder)
    return []


def _empty_wal(db: Database, settings: Settings) -> list[str]:
    db.set_busy_timeout(READER_PATIENCE_MS)
    try:
        db.wal_checkpoint("main", apsw.SQLITE_CHECKPOINT_TRUNCATE)
    except apsw.BusyError:
        return [f"Another program is in the middle of reading {db.path}, so traces of the text are left in it."]
    finally:
        db.wait_for_locks()
    return []


def _rebuild_mirror(db: Database, settings: Settings) -> list[str]:
    if not paths.mirror(db.path).exists():
        return []
    from vibemem.notes.mirror.keeping import update  # noqa: PLC0415 - it loads the git library

    report = update(db, settings, only_to_erase=True)
    held = report.still_held if report else []
    return [f"{one_line(path)} was edited or moved, so it was kept, and holds the text. Remove it." for path in held]
