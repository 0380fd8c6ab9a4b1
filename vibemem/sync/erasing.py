"""Erasing from this machine's packs whatever the database no longer holds."""

from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from vibemem.config import Settings
from vibemem.store import hosts
from vibemem.store.copies import CopyId
from vibemem.store.database import Database
from vibemem.sync import ignored, keyring, layout, unlocking
from vibemem.sync.archives import BadFileError
from vibemem.sync.delivering import Outbox, deliver
from vibemem.sync.format import Turn
from vibemem.sync.inventory import Inventory
from vibemem.sync.keyring import Keyring
from vibemem.sync.merging import Merge
from vibemem.sync.packs import Pack, Segment
from vibemem.sync.publishing import delivery_of
from vibemem.sync.receiving import Inbox
from vibemem.sync.reports import PlainFolderError
from vibemem.sync.sql.contents import SENDABLE, Item
from vibemem.sync.tables import ACTION_TABLES, SEALED_TABLES


def erase_in(db: Database, settings: Settings, folder: Path, earlier_ids: set[str], scratch: Path) -> list[str]:
    """Needs the `workspace` that `scratch` is. Returns sentences on the files that it could not vouch for."""
    with db.transaction():
        host, place = hosts.register(db, settings.host), hosts.place(db, settings.host)
    listing, unlisted = layout.listing(folder)
    chosen = _chosen_keys(db, folder) if listing else None
    keys = chosen or Keyring()
    ids, own_places = {host, *earlier_ids}, {place, *(key.keyed_name(place) for key in keys.all_keys.values())}

    def is_ours(path: Path) -> bool:
        return path.parent.name in ids or layout.place_of(path) in own_places

    for machine in layout.machines(folder):
        for draft in filter(is_ours, layout.drafts(machine)):
            draft.unlink(missing_ok=True)
    ours = {path: stamp for path, stamp in listing.items() if is_ours(path)}
    inbox = Inbox(ours, keys, scratch)
    # After the database was lost or put back, these packs may be the only copy of other sessions.
    inbox.merge(Merge(db, settings, own=bool(chosen)), wait=False)
    left = _replace_tainted(db, settings, inbox, Outbox(folder / host, place, keys.key, scratch), bool(chosen))
    doubts = [*inbox.faults, *(fault for fault in unlisted if fault.path.name in ids)]
    if not (ours or doubts) and folder != settings.sync_folder:
        with db.transaction():
            hosts.forget_sync_folder(db, folder)
    return [
        *(f"{fault.path} {fault.fault}, and may still hold the text. Fetch or remove it." for fault in doubts),
        *(f"{pack.path} may still hold the text, but also what is stored nowhere else." for pack in left),
    ]


def _chosen_keys(db: Database, folder: Path) -> Keyring | None:
    known = keyring.load(db.path, folder)
    try:
        return unlocking.unlock(folder, known, unlocking.KeyOptions(None if known else unlocking.preset_passphrase()))
    except PlainFolderError:
        return None


def _replace_tainted(db: Database, settings: Settings, inbox: Inbox, outbox: Outbox, may_send: bool) -> list[Pack]:
    """Returns the packs that should go and cannot."""
    with db.snapshot():
        held = Inventory(db, settings, sealed=bool(outbox.key))
        held.carry(inbox.packs, lambda pack: True)
        clean = {each for pack in inbox.packs for each in pack.segments.values() if _is_clean(held, each)}
        tainted = [
            pack for pack in inbox.packs if not (clean >= set(pack.segments.values()) and _rows_match(held, pack))
        ]
        stranded = held.stranded(inbox.packs)
        remove = [pack for pack in tainted if pack not in stranded]
        remove += ignored.dispensable(held, settings.host, inbox.ignored)
        if remove:
            offered = {item for pack in remove for item in pack.items()}
            survivors = offered & set(held.catalog.items()) if may_send else _as_they_are(held, remove, clean)
            # Without the tombstones, another machine would see a gap in the folder and fill it.
            survivors.update(id for id in held.catalog.rows if id.table in (*ACTION_TABLES, *SEALED_TABLES))
            kept = [pack for pack in inbox.current if pack not in tainted]
            outbox.own_folder.mkdir(mode=0o700, exist_ok=True)
            deliver(held, delivery_of(held, survivors, kept, [pack.path for pack in remove]), outbox, settings)
    return [pack for pack in (*tainted, *inbox.ignored) if pack not in remove]


def _as_they_are(held: Inventory, packs: list[Pack], clean: set[Segment]) -> set[Item]:
    """Until the user has chosen to sync in the clear, a pack is replaced by nothing that it did not say already."""
    survivors: set[Item] = set()
    for segment in sorted(clean, key=lambda segment: segment.info.generation):
        if segment.pack in packs and segment.chain and clean.issuperset(segment.chain):
            held.carry_copy(segment.id, segment.pack)
            survivors.add(segment.id)
    rows = ((id, row) for pack in packs for id, row in pack.catalog.rows.items())
    return survivors | {id for id, row in rows if held.catalog.rows.get(id) == row}


def _rows_match(held: Inventory, pack: Pack) -> bool:
    return all(held.catalog.rows.get(id) == row for id, row in pack.catalog.rows.items())


def _is_clean(held: Inventory, segment: Segment) -> bool:
    """Whether the database still holds all its text. A redaction need not raise a generation."""
    id, pack = segment.id, segment.pack
    if id in held.carried:
        return True
    if id not in held.catalog.copies:
        return False
    try:
        with closing(pack):
            return _has_same_facts(held, pack, id) and _has_messages(held, segment)
    except BadFileError:
        return False


def _has_same_facts(held: Inventory, pack: Pack, id: CopyId) -> bool:
    ours = SENDABLE.header(held.db, held.catalog.copies[id].key).checked().facts
    pairs = zip(pack.header(id).facts.values(), ours.values(), strict=True)
    return all(sent == stored for sent, stored in pairs if isinstance(sent, str))


def _has_messages(held: Inventory, segment: Segment) -> bool:
    if segment.state:
        return set(segment.pack.fingerprints(segment)) <= set(held.fingerprints(segment.id))
    stored = SENDABLE.turns(held.db, held.catalog.copies[segment.id].key)
    segment.pack.verify(segment.id)
    return _message_hashes(segment.pack.turns(segment.id)) <= _message_hashes(stored)


def _message_hashes(turns: Iterable[Turn]) -> set[int]:
    """Of as much as a pack from before there were deltas can hold."""
    return {hash((it.id, it.kind, it.time, it.tool, it.call, it.files_read, it.files_written, it.text)) for it in turns}
