"""`doctor --repair`. It starts from the file, since the database may not open."""

from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import NamedTuple

from vibemem.backup import derived, snapshots
from vibemem.backup.integrity import damage_to_data
from vibemem.backup.losses import Losses
from vibemem.backup.replacement import replace_damaged
from vibemem.backup.replay import replay
from vibemem.backup.rescue import rescued
from vibemem.backup.salvage import salvage
from vibemem.backup.snapshots import take_before_upgrade
from vibemem.base import paths
from vibemem.base.errors import StoreError, VibememError
from vibemem.base.files import scratch_folder
from vibemem.base.progress import OnProgress
from vibemem.config import Settings
from vibemem.deletion.purge import erase_traces
from vibemem.deletion.rules import enforce
from vibemem.health import privacy
from vibemem.health.findings import Finding
from vibemem.health.ownership import refuse_unless_ours
from vibemem.ingest.indexer import reindex
from vibemem.store import ledger
from vibemem.store.database import Database, explained
from vibemem.store.locks import exclusive
from vibemem.store.opening import connect
from vibemem.store.traces import has_traces
from vibemem.text.phrases import counted


class Repaired(NamedTuple):
    done: list[str]
    """Sentences on what was done, and on what is lost."""
    findings: list[Finding]
    """What fell short."""


def repair(settings: Settings, progress: OnProgress | None) -> Repaired:
    path = settings.db
    with explained(path):
        refuse_unless_ours(path)
        with exclusive(path, "snapshot", wait=True), exclusive(path, "reindex", wait=True):
            replaced = replace_damaged(path, settings) if _is_damaged(path) else None
    try:
        done, findings = _repair_sound(settings, replaced.losses if replaced else None, progress)
    except VibememError as error:
        if not replaced:
            raise
        # The next repair finds a sound database, and so could not say what was lost.
        return Repaired(replaced.done + replaced.lost, [Finding("repair", "error", str(error))])
    return Repaired((replaced.done if replaced else []) + done, findings)


def _repair_sound(settings: Settings, losses: Losses | None, progress: OnProgress | None) -> Repaired:
    """All that is done to a sound database. `losses` are those of the damaged one that it has just replaced."""
    path = settings.db
    with explained(path), closing(connect(path, settings.journal, take_before_upgrade)) as db:
        derived.rebuild(db, progress)
        done = ["Rebuilt the full-text index.", *_replay_ledger(db)]
        settings = enforce(db, settings)  # a new or restored database knows nothing of today's rules
        done += _recover_lost(db, settings)
        report = reindex(db, settings, full=bool(losses), wait=True, progress=progress)
        done.append(f"Indexed {counted(report.indexed, 'session')} from the agents' transcripts.")
        done += _erase_or_compact(db, settings)
        with exclusive(path, "snapshot", wait=True):
            snapshots.rotate(db, settings, taken := snapshots.take(db, "repair"))
        done.append(f"Took the snapshot {taken}.")
        done += [f"Made {file} private." for file in privacy.make_private(path)]
        missing = losses.text_missing_from(db) if losses else []
        done += missing + (losses.rest_missing_from(db) if losses else [])
    findings = [Finding("repair", "error", shortfall)] if (shortfall := report.shortfall()) else []
    if missing:
        affected = counted(len(missing), "session or note", "sessions or notes")
        remedy = "A sync or an import from a machine that has it brings it back."
        findings.append(Finding("repair", "error", f"The database works again, but {affected} lost text.", remedy))
    return Repaired(done, findings)


def _is_damaged(path: Path) -> bool:
    with suppress(FileNotFoundError):
        if path.stat().st_size:
            with closing(Database(path)) as db:
                return bool(damage_to_data(db))
    return False


def _replay_ledger(db: Database) -> list[str]:
    behind = counted(count := len(ledger.missed(db)), "delete or restore", "deletes and restores")
    with ledger.recording(db) as change:
        replay(change, ledger.current(db))
    return [f"Applied {behind} from the ledger."] if count else []


def _recover_lost(db: Database, settings: Settings) -> list[str]:
    """A database that was emptied, or overwritten with an old copy, is sound and yet lacks things."""
    with exclusive(db.path, "snapshot", wait=True):
        return [each for snapshot in paths.snapshots(db.path) for each in _recover_from(db, snapshot, settings)]


def _recover_from(db: Database, snapshot: Path, settings: Settings) -> list[str]:
    try:
        if not (lost := snapshots.lost(db, snapshot, settings)):
            return []
        outcome = f"Brought back what was missing of {snapshots.in_words(lost)} from {snapshot}."
    except snapshots.UnreadableError:
        outcome = f"Took what could be read from the damaged snapshot {snapshot}."
    with scratch_folder(paths.backup_drafts(db.path)) as scratch, ExitStack() as stack:
        try:
            with explained(snapshot):
                old, losses = stack.enter_context(rescued(snapshot, scratch, [db.path]))
        except StoreError as error:
            return [f"Passed over a snapshot. {error}"]
        salvage(db, old, settings)
        losses.keep_hidden(db)
        with ledger.recording(db) as change:
            replay(change, ledger.merged(ledger.of_database(old), ledger.current(db)))
    return [outcome]


def _erase_or_compact(db: Database, settings: Settings) -> list[str]:
    if not has_traces(db):
        db.vacuum()
        return []
    aside = paths.set_aside(db.path)
    outcome = erase_traces(db, settings) or ["Erased the traces that a purge or redaction had left."]
    return outcome + [f"Removed {path}, which held some of the text." for path in aside if not path.exists()]
