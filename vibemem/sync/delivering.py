"""Writing this machine's packs. Of a sealed folder's, the plain drafts never leave the data folder."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from vibemem import config
from vibemem.base import files, paths
from vibemem.base.progress import OnProgress, Progress
from vibemem.config import Settings
from vibemem.store import rereading
from vibemem.store.copies import CopyId
from vibemem.store.database import Database
from vibemem.store.locks import exclusive
from vibemem.sync import cipher, deltas, layout
from vibemem.sync.cipher import Key
from vibemem.sync.exporting import explained_writing, oldest_first
from vibemem.sync.inventory import Inventory
from vibemem.sync.packs import Segment
from vibemem.sync.publishing import Delivery
from vibemem.sync.sql import exchange_file
from vibemem.sync.sql.exchange_file import ExportWriter

_PACK_BYTES = 8 << 20


class Outbox(NamedTuple):
    own_folder: Path
    """This machine's subfolder."""
    place: str
    key: Key | None
    scratch: Path


@contextmanager
def workspace(db: Database) -> Iterator[Path]:
    """Take the `sync` lock, and yield a private folder that lasts as long."""
    with exclusive(db.path, "sync", wait=True), files.scratch_folder(paths.sync_drafts(db.path)) as scratch:
        yield scratch


def deliver(
    held: Inventory, delivery: Delivery, outbox: Outbox, settings: Settings, progress: OnProgress | None = None
) -> None:
    """No pack appears until all are written, and none is removed until its successors are there."""
    place = outbox.key.keyed_name(outbox.place) if outbox.key else outbox.place
    rows = [id for id in held.catalog.rows if id in delivery.write]
    copies = oldest_first(held.catalog, (id for id in delivery.write if isinstance(id, CopyId)))[::-1]
    total, drafts = len(copies), []
    try:
        while rows or copies:
            drafts.append(layout.new_draft(outbox.own_folder, place))
            with _writing_pack(held, outbox, drafts[-1]) as writer:
                writer.add_rows(rows)
                rows = []
                while copies:
                    id = copies.pop()
                    _add_copy(writer, held, id, delivery.bases.get(id))
                    if progress:
                        progress(Progress("Sending", total - len(copies), total))
                    if writer.size >= _PACK_BYTES:
                        break
        config.check_current(settings)
        written = [layout.publish(draft) for draft in drafts]
    finally:
        for draft in drafts:
            draft.unlink(missing_ok=True)
    for path in delivery.remove:
        if path not in written:  # the same content gets the same name
            path.unlink(missing_ok=True)


@contextmanager
def _writing_pack(held: Inventory, outbox: Outbox, draft: Path) -> Iterator[ExportWriter]:
    plain = layout.new_draft(outbox.scratch, outbox.place) if outbox.key else draft
    schema = exchange_file.SEALED_SCHEMA if outbox.key else exchange_file.PACK_SCHEMA
    with (
        explained_writing(plain.parent),
        exchange_file.writing(held.db, held.catalog, plain, schema, exchange_file.PACK_PAGE_BYTES) as writer,
    ):
        yield writer
    if outbox.key:
        cipher.seal(outbox.key, exchange_file.index_of(plain), plain, draft)
        plain.unlink()


def _add_copy(writer: ExportWriter, held: Inventory, id: CopyId, base: Segment | None) -> None:
    if pack := held.carried.get(id):
        with closing(pack):
            pack.verify(id)
            writer.add_turns(pack.header(id), pack.turns(id))
        return
    stored = held.catalog.copies[id].key
    now = rereading.fingerprints(held.db, stored)
    news, runs = deltas.between(base.fingerprints() if base else [], now)
    key = writer.add_copy(id, news if base else None)
    based_on = (base.state, deltas.pack_runs(runs)) if base else (None, None)
    writer.add_segment(key, deltas.state_of(now), b"".join(now[seq] for seq in news), *based_on)
