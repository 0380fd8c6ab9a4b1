"""One run of a sync. It works out what to do from the folder, the keyring and the database alone."""

import errno
import os
from hashlib import blake2b
from pathlib import Path

from vibemem.base import times
from vibemem.base.version import __version__
from vibemem.store import hosts, redundant_copies
from vibemem.store.copies import CopyId
from vibemem.store.database import Database
from vibemem.store.tombstones import Action
from vibemem.sync import clones, ignored, layout, notes, patterns
from vibemem.sync.archives import BadFileError
from vibemem.sync.delivering import Outbox, deliver
from vibemem.sync.exporting import explained_writing
from vibemem.sync.inventory import Inventory
from vibemem.sync.keyring import Keyring
from vibemem.sync.merging import Merge
from vibemem.sync.packs import Pack
from vibemem.sync.publishing import plan_delivery
from vibemem.sync.receiving import Inbox
from vibemem.sync.sql import queries
from vibemem.sync.sql.contents import Item, RowId
from vibemem.sync.tables import TOMBSTONES


class NewPatterns(Exception):
    """Another machine's redaction patterns have arrived. They have to be applied before any text moves."""


def make_own_folder(db: Database, name: str, folder: Path) -> Path:
    """This machine's subfolder."""
    folder.mkdir(mode=0o700, exist_ok=True)
    with db.transaction():
        host = hosts.register(db, name)
        hosts.add_sync_folder(db, folder, host)
        (own_folder := folder / host).mkdir(mode=0o700, exist_ok=True)
        if not os.access(own_folder, os.W_OK):
            raise PermissionError(errno.EACCES, "it is read-only")
    for draft in layout.drafts(own_folder):
        draft.unlink(missing_ok=True)
    return own_folder


class Exchange:
    """Needs the `workspace` that `scratch` is."""

    def __init__(self, merge: Merge, folder: Path, keyring: Keyring, scratch: Path) -> None:
        self._merge = merge
        self._db = merge.db
        self._settings = merge.settings
        self._report = merge.report
        self._folder = folder
        self._keyring = keyring
        self._scratch = scratch

    def run(self) -> None:
        db = self._db
        listing, unlisted = self._list()
        state = self._fingerprint(listing)
        if idle := state == db.meta("sync_idle") and not unlisted:
            self._merge.take([])  # purges that were only reported still stand
        else:
            inbox = Inbox(listing, self._keyring, self._scratch)
            inbox.faults += unlisted
            self._receive(inbox)
            idle = not inbox.retrying(lambda: self._send(inbox)) and not self._report.warnings
        if not self._report.dry_run:
            with db.transaction():
                db.set_meta("sync_idle", state if idle else None)
                db.set_meta("last_sync", times.now())

    def only_receive(self) -> None:
        self._receive(Inbox(self._list()[0], self._keyring, self._scratch))

    def _list(self) -> tuple[layout.Listing, list[BadFileError]]:
        with explained_writing(self._folder):
            is_new = not self._folder.exists() and self._folder.parent.is_dir()
            return ({}, []) if is_new else layout.listing(self._folder)

    def _inventory(self) -> Inventory:
        return Inventory(self._db, self._settings, sealed=bool(self._keyring.keys))

    def _fingerprint(self, listing: layout.Listing) -> bytes:
        """Of all that a run depends on. One that had nothing to send need not be repeated."""
        db, settings = self._db, self._settings
        with db.snapshot():
            held = self._inventory().catalog
            barred = queries.barred(db)
        rules = (settings.exclude, settings.redact_patterns, settings.redact_personal, barred)
        place = (__version__, db.meta("host"), self._folder, list(self._keyring.keys), self._keyring.adopted)
        trust = self._merge.own
        return blake2b(ascii((rules, place, trust, listing, held.copies, list(held.rows.values()))).encode()).digest()

    def _receive(self, inbox: Inbox) -> None:
        db, dry_run = self._db, self._report.dry_run
        if self._keyring.keys and not dry_run:
            with db.transaction():
                news = patterns.exchange(db, self._settings, inbox.packs)
            if news.changed:
                raise NewPatterns
            self._warn_incomplete(news.warnings)
        if not dry_run:
            self._report.warnings += clones.new_id_if_renamed(db, self._settings.host, inbox.packs)
        last_sync = db.meta("last_sync") or 0
        for pack in inbox.of(hosts.this_host(db, self._settings.host)):
            if pack.stamp.modified_ns // 1_000_000 >= last_sync:
                inbox.check_whole(pack)  # no other machine can send it anew
        inbox.merge(self._merge)
        if not dry_run:
            redundant_copies.fold(db, db.meta("host"))

    def _send(self, inbox: Inbox) -> bool:
        """Returns whether there was anything to do."""
        db, name, report = self._db, self._settings.host, self._report
        host = hosts.this_host(db, name) or ""  # the merge may have given this machine a new id
        distrusted = [pack for pack in inbox.ignored if pack.owner == host]
        with explained_writing(self._folder):
            own_folder = None if report.dry_run else make_own_folder(db, name, self._folder)
            with db.snapshot():
                held = self._inventory()
                stranded = held.stranded(inbox.packs)
                held.carry([*inbox.of(host), *inbox.adopted], lambda pack: pack.owner == host)
                delivery = plan_delivery(held, host, inbox.current, self._report_unreadable(inbox, stranded))
                replaced = inbox.adopted + ignored.dispensable(held, name, distrusted)
                remove = {*delivery.remove, *(pack.path for pack in replaced)} - {pack.path for pack in stranded}
                delivery = delivery._replace(remove=sorted(remove))
                if own_folder:
                    outbox = Outbox(own_folder, hosts.place(db, name), self._keyring.key, self._scratch)
                    deliver(held, delivery, outbox, self._settings, self._merge.progress)
        report.warnings += ignored.warnings(db, host, [pack for pack in inbox.ignored if pack not in replaced])
        self._warn_incomplete(held.catalog.warnings)
        self._count_sent(held, delivery.write - held.up_to_date(inbox.of(host)) - held.carried.keys())
        return bool(delivery.write or delivery.remove or inbox.faults)

    def _report_unreadable(self, inbox: Inbox, stranded: list[Pack]) -> set[str]:
        """Returns the machines that may yet supply a session in a pack that cannot be read now."""
        faults = {fault.path: fault.fault for fault in inbox.faults}
        faults |= {pack.path: "adds to a pack that has not arrived" for pack in stranded}
        listed = self._list()[0] if faults else {}
        fate = "It is left for next time. If that lasts, make it available offline, or remove it if it is past mending."
        still_there = (path for path in faults if path in listed or path.is_dir())  # or its owner has just replaced it
        self._warn_incomplete([f"{path} {faults[path]}. {fate}" for path in still_there])
        return {path.relative_to(self._folder).parts[0] for path in faults if not inbox.is_adopted(path)}

    def _warn_incomplete(self, warnings: list[str]) -> None:
        self._report.warnings += [each for each in warnings if each not in self._report.warnings]
        self._report.complete &= not warnings

    def _count_sent(self, held: Inventory, news: set[Item]) -> None:
        report, catalog = self._report, held.catalog
        report.sent = len({id.session for id in news if isinstance(id, CopyId) and catalog.copies[id].messages})
        report.notes.sent = len(notes.revised_in(catalog, news))
        actions = [Action(*catalog.rows[id]) for id in news if isinstance(id, RowId) and id.table is TOMBSTONES]
        report.sent_deletes = sum(action.deleted for action in actions)
        report.sent_restores = len(actions) - report.sent_deletes
