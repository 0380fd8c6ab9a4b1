"""Exchanging through a shared folder. Each run works out what to do from the folder and the database alone."""

import errno
import os
from hashlib import blake2b
from pathlib import Path

from vibemem import __version__, times
from vibemem.config import Settings
from vibemem.deletion.purge import erase_traces
from vibemem.deletion.replay import hide_forgotten
from vibemem.errors import InvalidInputError, StoreError
from vibemem.progress import OnProgress
from vibemem.store import hosts
from vibemem.store.database import Database, exclusive
from vibemem.store.tombstones import Action
from vibemem.sync import notes, packs
from vibemem.sync.contents import SENDABLE, RowId
from vibemem.sync.erasing import erase_in
from vibemem.sync.exporting import explained_writing
from vibemem.sync.format import CopyId
from vibemem.sync.merging import Merge
from vibemem.sync.parts import TOMBSTONES
from vibemem.sync.publishing import deliver, plan_delivery, up_to_date
from vibemem.sync.receiving import Inbox
from vibemem.sync.reports import MergeReport


def sync(
    db: Database, settings: Settings, given: Path | None, dry_run: bool, apply_purges: bool, progress: OnProgress | None
) -> MergeReport:
    folder = given or _remembered_folder(db, settings)
    if not dry_run:
        hide_forgotten(db)
    merge = Merge(db, settings, dry_run, apply_purges, progress)
    with exclusive(db.path, "sync", wait=True):
        _Exchange(db, settings, folder, merge, progress).run()
    if not dry_run:
        merge.report.warnings += erase_traces(db, settings)  # outside the lock, which it needs
    return merge.report


def rewrite_own_files(db: Database, settings: Settings) -> list[str]:
    """Leave no text in this machine's packs, in any folder it has used, that the database no longer holds.

    Returns sentences on what it could not reach.
    """
    ids: dict[Path, set[str]] = {}
    if settings.sync_folder and settings.sync_folder.is_dir():
        ids[settings.sync_folder] = set()  # a database that was lost may have used it
    for path, host in db.rows("SELECT path, host FROM sync_folder"):
        ids.setdefault(Path(os.fsdecode(path)), set()).add(host)
    unfinished = []
    for folder, used_ids in ids.items():
        try:
            with exclusive(db.path, "sync", wait=True), explained_writing(folder):
                _check_reach(db, folder, is_current=folder == settings.sync_folder)
                unfinished += erase_in(db, settings, folder, used_ids)
        except StoreError as error:
            unfinished.append(f"This machine's sync files may still hold the text. {error}")
    return unfinished


def _remembered_folder(db: Database, settings: Settings) -> Path:
    folder = settings.sync_folder
    if folder is None:
        raise InvalidInputError("No sync folder is set. Name one that your machines share: vibemem sync DIR")
    if not folder.is_dir() or _is_emptied(db, folder):
        remedy = "Mount it, or start afresh there by naming it: vibemem sync DIR"
        raise StoreError(f"The sync folder {folder} is missing or has been emptied. {remedy}")
    return folder


def _check_reach(db: Database, folder: Path, is_current: bool) -> None:
    if not folder.is_dir() or (is_current and _is_emptied(db, folder)):
        way_out = "" if is_current else " If it is gone for good, put an empty folder in its place instead."
        raise StoreError(f"{folder} is out of reach. Mount it, and the next sync finishes the job.{way_out}")


def _is_emptied(db: Database, folder: Path) -> bool:
    """As a mount point looks while nothing is mounted on it."""
    used = db.value("SELECT 1 FROM sync_folder WHERE path = ?", os.fsencode(folder))
    return bool(used) and not packs.machines(folder)


class _Exchange:
    def __init__(
        self, db: Database, settings: Settings, folder: Path, merge: Merge, progress: OnProgress | None
    ) -> None:
        self._db = db
        self._exclude = settings.exclude
        self._name = settings.host
        self._folder = folder
        self._merge = merge
        self._report = merge.report
        self._progress = progress

    def run(self) -> None:
        db, dry_run = self._db, self._report.dry_run
        with explained_writing(self._folder):
            if not dry_run:
                self._make_home()  # before anything is merged, so that an unwritable folder changes nothing
            is_new = not self._folder.exists() and self._folder.parent.is_dir()
            listing, unlisted = ({}, []) if is_new else packs.listing(self._folder)
        state = self._fingerprint(listing)
        if idle := state == db.meta("sync_idle") and not unlisted:
            self._merge.take([])  # purges that were only reported still stand
        else:
            inbox = Inbox(listing)
            inbox.faults += unlisted
            self._receive(inbox)
            idle = not self._send(inbox) and not self._report.warnings
        if not dry_run:
            with db.transaction():
                db.set_meta("sync_idle", state if idle else None)
                db.set_meta("last_sync", times.now())

    def _make_home(self) -> Path:
        db = self._db
        self._folder.mkdir(mode=0o700, exist_ok=True)
        with db.transaction():
            host = hosts.register(db, self._name)
            db.execute("INSERT OR IGNORE INTO sync_folder VALUES (?, ?)", (os.fsencode(self._folder), host))
            (home := self._folder / host).mkdir(mode=0o700, exist_ok=True)
            if not os.access(home, os.W_OK):
                raise PermissionError(errno.EACCES, "it is read-only")
        for draft in packs.drafts(home):
            draft.unlink(missing_ok=True)
        return home

    def _fingerprint(self, listing: packs.Listing) -> bytes:
        """Of all that a run depends on. One that had nothing to send need not be repeated."""
        with self._db.snapshot():
            held = SENDABLE.catalog(self._db)
        rules = (__version__, self._db.meta("host"), self._folder, self._exclude)
        return blake2b(ascii((rules, listing, held.copies, list(held.rows.values()))).encode()).digest()

    def _receive(self, inbox: Inbox) -> None:
        last_sync = self._db.meta("last_sync") or 0
        for pack in inbox.of(hosts.this_host(self._db, self._name)):
            if pack.stamp.modified_ns // 1_000_000 >= last_sync:
                inbox.check_whole(pack)  # no other machine can mend it
        inbox.merge(self._merge)

    def _send(self, inbox: Inbox) -> bool:
        """Returns whether there was anything to do."""
        db, report = self._db, self._report
        host = hosts.this_host(db, self._name) or ""  # the merge may have given this machine a new id
        spoiled = [fault.path for fault in inbox.faults if fault.damaged and fault.path.parent.name == host]
        for fault in inbox.faults:
            if fault.path.exists():  # or else its owner has just replaced it
                fate = "This machine writes it anew." if fault.path in spoiled else "It is left for next time."
                report.warnings.append(f"{fault.path} {fault.fault}. {fate}")
        unreadable = {fault.path.relative_to(self._folder).parts[0] for fault in inbox.faults} - {host}
        with explained_writing(self._folder):
            home = None if report.dry_run else self._make_home()
            with db.snapshot():
                held = SENDABLE.catalog(db)
                delivery = plan_delivery(held, host, inbox.packs, unreadable)
                delivery.remove.extend(spoiled)
                if home:
                    deliver(db, held, delivery, home, hosts.place(db, self._name), self._progress)
        news = delivery.write - up_to_date(held, inbox.of(host))
        report.sent = len({id.session for id in news if isinstance(id, CopyId) and held.copies[id].messages})
        report.notes.sent = len(notes.worded_in(held, news))
        actions = [Action(*held.rows[id]) for id in news if isinstance(id, RowId) and id.part is TOMBSTONES]
        report.sent_deletes = sum(action.deleted for action in actions)
        report.sent_restores = len(actions) - report.sent_deletes
        report.warnings += held.warnings
        return bool(delivery.write or delivery.remove or inbox.faults)
