"""Replacing a damaged database. The new one is made beside it, so that a repair that fails changes nothing."""

import os
import shutil
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

import apsw

from vibemem.backup import snapshots
from vibemem.backup.drafts import draft
from vibemem.backup.integrity import SIGNS_OF_DAMAGE
from vibemem.backup.losses import Losses
from vibemem.backup.replay import replay
from vibemem.backup.rescue import rescued
from vibemem.backup.salvage import salvage
from vibemem.base import files, paths
from vibemem.base.errors import BusyError
from vibemem.config import Settings
from vibemem.store import ledger
from vibemem.store.change import changing
from vibemem.store.database import Database
from vibemem.store.ledger import Ledger
from vibemem.store.schema import migrate
from vibemem.store.traces import note_traces
from vibemem.text.phrases import counted


class Replaced(NamedTuple):
    done: list[str]
    """Sentences on what was done."""
    lost: list[str]
    """Sentences on what could not be read. Transcripts and older snapshots may yet have it."""
    losses: Losses


def replace_damaged(path: Path, settings: Settings) -> Replaced:
    """Needs the `snapshot` lock."""
    real = path.resolve()
    _refuse_if_in_use(real)
    before = _last_write(real)
    for leftover in paths.drafts(real):
        leftover.unlink()
    base = next(filter(snapshots.is_sound, paths.snapshots(path)), None)
    with files.scratch_folder(paths.backup_drafts(path)) as scratch, files.replacing(real) as new_path:
        if base:
            shutil.copyfile(base, new_path)
        with draft(new_path) as new, rescued(real, scratch, paths.snapshots(path)) as (old, losses):
            migrate(new)
            new.execute("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
            restored = counted(new.value("SELECT count(*) FROM any_session"), "session")
            known = ledger.load(path) or Ledger()
            salvaged = _fill(new, old, known, settings)
            _keep_identity(new, old, known, real)
            losses.keep_hidden(new)
            lost = losses.text_missing_from(new) + losses.rest_missing_from(new)
        _refuse_if_in_use(real)
        if _last_write(real) != before:
            raise BusyError(f"Another program wrote to {path} during the repair. Close it, and repair again.")
        aside = _set_aside(real, paths.set_aside_folder(path), is_salvaged=not lost)
    done = [
        f"Set the damaged database aside as {aside}.",
        f"Restored {restored} from {base}." if base else "There was no sound snapshot to restore.",
        *salvaged,
    ]
    return Replaced(done, lost, losses)


def _fill(new: Database, old: Database, known: Ledger, settings: Settings) -> list[str]:
    rescued_actions = ledger.of_database(old)
    was_erasing = known.erasing or rescued_actions.erasing
    sizes = "SELECT id, messages FROM any_session"
    wordings = "SELECT id, revision FROM note"
    before, notes_before = set(new.rows(sizes)), set(new.rows(wordings))
    salvage(new, old, settings)
    with changing(new) as change:
        replay(change, ledger.merged(rescued_actions, known))
        if was_erasing:
            note_traces(new)
    done = [f"Salvaged {counted(len(set(new.rows(sizes)) - before), 'new or longer session')} from the damaged file."]
    if notes := set(new.rows(wordings)) - notes_before:
        done.append(f"Salvaged {counted(len(notes), 'new or changed note')} from it.")
    return done


def _keep_identity(new: Database, old: Database, known: Ledger, real: Path) -> None:
    """If the damaged file was this machine's own, rather than a copy from elsewhere, so is its replacement."""
    for name, value in (ledger.of_database(old).identity or known.identity).items():
        new.set_meta(name, value)
    if new.meta("inode") == str(real.stat().st_ino):
        new.set_meta("inode", str(new.path.stat().st_ino))


def _refuse_if_in_use(path: Path) -> None:
    """A process that has the file open would go on writing to the old one, and its WAL is not ours to move."""
    with closing(Database(path)) as db:
        db.set_busy_timeout(0)
        try:
            with suppress(*SIGNS_OF_DAMAGE):
                db.pragma("locking_mode", "exclusive")
                db.execute("BEGIN EXCLUSIVE; ROLLBACK")
        except apsw.BusyError:
            raise BusyError(
                f"{path} has to be replaced, but another program has it open. "
                "Close the search UI, `reindex --watch` and the agents that use vibemem, and repair again."
            ) from None


def _last_write(path: Path) -> list[tuple[int, int]]:
    stats = [file.stat() for file in (path, paths.companions(path)[0]) if file.exists()]
    return [(stat.st_size, stat.st_mtime_ns) for stat in stats if stat.st_size]


def _set_aside(path: Path, folder: Path, is_salvaged: bool) -> Path:
    """The name stays taken until the replacement takes it, or another process would create an empty database."""
    folder.mkdir(mode=0o700, exist_ok=True)
    aside = folder / (snapshots.time_stamp() + (paths.SALVAGED if is_salvaged else ".db"))
    try:
        os.link(path, aside)
    except OSError:
        with files.replacing(aside) as copy:
            shutil.copyfile(path, copy)
    for companion, moved in zip(paths.companions(path), paths.companions(aside), strict=True):
        if companion.exists():
            shutil.move(companion, moved)
    return aside
