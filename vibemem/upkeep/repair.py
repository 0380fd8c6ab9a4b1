"""`doctor --repair`. It starts from the file, since the database may not open."""

from contextlib import closing, suppress
from pathlib import Path

from vibemem import places
from vibemem.config import Settings
from vibemem.deletion import ledger
from vibemem.deletion.purge import erase_traces
from vibemem.deletion.replay import replay
from vibemem.deletion.traces import has_traces
from vibemem.ingest.indexer import reindex
from vibemem.progress import OnProgress
from vibemem.store.database import Database, connect, exclusive, explained
from vibemem.text.phrases import counted
from vibemem.upkeep import derived, privacy, snapshots
from vibemem.upkeep.drafts import workbench
from vibemem.upkeep.integrity import damage_to_data
from vibemem.upkeep.ownership import refuse_unless_ours
from vibemem.upkeep.replacement import replace_damaged
from vibemem.upkeep.rescue import rescued
from vibemem.upkeep.salvage import salvage


def repair(settings: Settings, progress: OnProgress | None) -> list[str]:
    """Returns sentences on what was done."""
    path, done = settings.db, []
    with explained(path):
        refuse_unless_ours(path)
        with exclusive(path, "snapshot", wait=True), exclusive(path, "reindex", wait=True):
            if replaced := _is_damaged(path):
                done += replace_damaged(path, settings)
        with closing(connect(path, settings.journal)) as db:
            derived.rebuild(db, progress)
            done.append("Rebuilt the full-text index.")
            done += _recover_lost(db, settings)
            report = reindex(db, settings, full=replaced, wait=True, progress=progress)
            done.append(f"Indexed {counted(report.indexed, 'session')} from the agents' transcripts.")
            done += _erase_or_compact(db, settings)
            with exclusive(path, "snapshot", wait=True):
                done.append(f"Took the snapshot {snapshots.take(db, 'repair')}.")
        return done + [f"Made {file} private." for file in privacy.make_private(path)]


def _is_damaged(path: Path) -> bool:
    with suppress(FileNotFoundError):
        if path.stat().st_size:
            with closing(Database(path)) as db:
                return bool(damage_to_data(db))
    return False


def _recover_lost(db: Database, settings: Settings) -> list[str]:
    """A database that was emptied, or overwritten with an old copy, is sound and yet lacks things."""
    done = []
    if behind := ledger.missed(db):
        done.append(f"Applied {counted(len(behind), 'delete or restore', 'deletes and restores')} from the ledger.")
    with ledger.recording(db) as change:
        replay(change, ledger.current(db))
    with exclusive(db.path, "snapshot", wait=True):
        for snapshot in places.snapshots(db.path):
            if lost := snapshots.lost(db, snapshot):
                with workbench(db.path) as bench, rescued(snapshot, bench, []) as old:
                    salvage(db, old, settings)
                    with ledger.recording(db) as change:
                        replay(change, ledger.merged(ledger.of_database(old), ledger.current(db)))
                done.append(f"Brought back {snapshots.in_words(lost)} from {snapshot}.")
    return done


def _erase_or_compact(db: Database, settings: Settings) -> list[str]:
    if not has_traces(db):
        db.execute("VACUUM")
        return []
    aside = [f"Removed {path}, which held some of the text." for path in places.set_aside(db.path)]
    return erase_traces(db, settings) or ["Erased the traces that a purge or redaction had left.", *aside]
