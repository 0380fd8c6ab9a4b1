"""Erasing from this machine's packs whatever the database no longer holds."""

import os
from itertools import zip_longest
from pathlib import Path

from vibemem.config import Settings
from vibemem.store import hosts
from vibemem.store.database import Database
from vibemem.sync import packs
from vibemem.sync.archives import BadFileError
from vibemem.sync.contents import SENDABLE, Catalog
from vibemem.sync.merging import Merge
from vibemem.sync.packs import Pack
from vibemem.sync.parts import ACTION_PARTS
from vibemem.sync.publishing import Delivery, deliver, up_to_date
from vibemem.sync.receiving import Inbox


def erase_in(db: Database, settings: Settings, folder: Path, earlier_ids: set[str]) -> list[str]:
    """Needs the `sync` lock. Returns sentences on the files that it could not vouch for."""
    name = settings.host
    with db.transaction():
        host, place = hosts.register(db, name), hosts.place(db, name)

    def is_ours(path: Path) -> bool:
        return path.parent.name in (host, *earlier_ids) or packs.place_of(path) == place

    for machine in packs.machines(folder):
        for draft in filter(is_ours, packs.drafts(machine)):
            draft.unlink(missing_ok=True)
    listing, unlisted = packs.listing(folder)
    inbox = Inbox(filter(is_ours, listing))
    # After the database was lost or put back, these packs may be the only copy of other sessions.
    inbox.merge(Merge(db, settings), wait=False)
    _replace_tainted(db, inbox, folder / host, place)
    doubts = [fault for fault in inbox.faults if not fault.damaged]
    doubts += [fault for fault in unlisted if fault.path.name in (host, *earlier_ids)]
    if not (inbox.packs or inbox.faults or doubts) and folder != settings.sync_folder:
        with db.transaction():
            db.execute("DELETE FROM sync_folder WHERE path = ?", (os.fsencode(folder),))
    return [f"{fault.path} {fault.fault}, and may still hold the text." for fault in doubts]


def _replace_tainted(db: Database, inbox: Inbox, home: Path, place: str) -> None:
    with db.snapshot():
        held = SENDABLE.catalog(db)
        tainted = [pack for pack in inbox.packs if not _matches(db, held, pack)]
        if remove := [pack.path for pack in tainted] + [fault.path for fault in inbox.faults if fault.damaged]:
            survivors = {item for pack in tainted for item in pack.catalog.items() if held.version(item) is not None}
            # Without the tombstones, another machine would see a gap in the folder and fill it.
            survivors.update(id for id in held.rows if id.part in ACTION_PARTS)
            survivors -= up_to_date(held, (pack for pack in inbox.packs if pack not in tainted))
            home.mkdir(mode=0o700, exist_ok=True)
            deliver(db, held, Delivery(survivors, remove), home, place)


def _matches(db: Database, held: Catalog, pack: Pack) -> bool:
    """Whether the database holds, to the byte, all that the pack does. A redaction need not raise a generation."""
    if any(held.rows.get(id) != row for id, row in pack.catalog.rows.items()):
        return False
    if not pack.catalog.copies.keys() <= held.copies.keys():
        return False
    try:
        pack.check_whole()
        return all(
            pack.head(id).facts == SENDABLE.head(db, held.copies[id].key).checked().facts
            and all(a == b for a, b in zip_longest(pack.turns(id), SENDABLE.turns(db, held.copies[id].key)))
            for id in pack.catalog.copies
        )
    except BadFileError:
        return False
    finally:
        pack.close()
