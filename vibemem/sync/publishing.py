"""Which packs this machine should write and remove. It follows from the folder and the database alone."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from vibemem.progress import OnProgress, Progress
from vibemem.store.database import Database
from vibemem.sync import packs
from vibemem.sync.contents import Catalog, Item, RowId
from vibemem.sync.exporting import oldest_first, writing
from vibemem.sync.format import CopyId
from vibemem.sync.packs import Pack

_PACK_BYTES = 8 << 20
_SMALL_BYTES = 1 << 20
_MOST_SMALL_PACKS = 16
_ROWS_PER_MESSAGE = 10  # about as many labels or tombstones take the room of one message


class Delivery(NamedTuple):
    write: set[Item]
    remove: list[Path]


def plan_delivery(held: Catalog, host: str, folder: Sequence[Pack], unreadable: Collection[str]) -> Delivery:
    """`unreadable` are the machines that have a file which could not be read this time."""
    own = sorted((pack for pack in folder if pack.owner == host), key=lambda pack: (-pack.stamp.size, pack.path))
    duty = _duty(held, host, folder, unreadable)
    kept = _worth_keeping(held, duty, own)
    small = [pack for pack in kept if pack.stamp.size < _SMALL_BYTES]
    if len(small) > _MOST_SMALL_PACKS:
        kept = [pack for pack in kept if pack not in small]
    return Delivery(duty - up_to_date(held, kept), [pack.path for pack in own if pack not in kept])


def up_to_date(held: Catalog, among: Iterable[Pack]) -> set[Item]:
    """The items of `held` that these packs have, at least as late."""
    return {item for pack in among for item in pack.catalog.items() if _is_current(held, pack, item)}


def deliver(
    db: Database, held: Catalog, delivery: Delivery, home: Path, place: str, progress: OnProgress | None = None
) -> None:
    """No pack appears until all are written, and none is removed until its successors are there."""
    rows = [id for id in held.rows if id in delivery.write]
    copies = oldest_first(db, held, (id for id in delivery.write if isinstance(id, CopyId)))[::-1]
    total, drafts = len(copies), []
    try:
        while rows or copies:
            drafts.append(packs.new_draft(home, place))
            with writing(db, held, drafts[-1]) as writer:
                writer.add_rows(rows)
                rows = []
                while copies:
                    writer.add_copy(copies.pop())
                    if progress:
                        progress(Progress("Sending", total - len(copies), total))
                    if writer.size >= _PACK_BYTES:
                        break
        written = [packs.seal(draft) for draft in drafts]
    finally:
        for draft in drafts:
            draft.unlink(missing_ok=True)
    for path in delivery.remove:
        if path not in written:  # the same content gets the same name
            path.unlink(missing_ok=True)


def _duty(held: Catalog, host: str, folder: Sequence[Pack], unreadable: Collection[str]) -> set[Item]:
    """A machine supplies what it wrote itself, and whatever else no other machine does.

    Where two began to relay one item at the same time, the one with the lower id goes on.
    """
    supplying = up_to_date(held, (pack for pack in folder if pack.owner == host))
    left_to_others = {id for id in held.copies if id.writer in unreadable and id not in supplying}
    duty = set(held.items()) - left_to_others
    for pack in folder:
        if pack.owner != host:
            for item in up_to_date(held, [pack]):
                if item not in supplying or pack.owner < host or _writer(item) == pack.owner:
                    duty.discard(item)
    return duty | {id for id in held.copies if id.writer == host}


def _worth_keeping(held: Catalog, duty: set[Item], own: Sequence[Pack]) -> list[Pack]:
    """A pack goes at once if it holds something deleted, and otherwise when over half of it is of no use."""
    kept, unplaced = [], set(duty)
    for pack in own:
        if any(held.version(item) is None for item in pack.catalog.items()):
            continue
        useful = {item for item in up_to_date(held, [pack]) if item in unplaced or isinstance(item, RowId)}
        if useful & unplaced and 2 * _weight(pack, useful) >= _weight(pack, pack.catalog.items()):
            kept.append(pack)
            unplaced -= useful
    return kept


def _is_current(held: Catalog, pack: Pack, item: Item) -> bool:
    ours, theirs = held.version(item), pack.catalog.version(item)
    return ours is not None and theirs is not None and theirs >= ours


def _writer(item: Item) -> str | None:
    return item.writer if isinstance(item, CopyId) else None


def _weight(pack: Pack, items: Iterable[Item]) -> int:
    copies = pack.catalog.copies
    return sum(_ROWS_PER_MESSAGE * (1 + copies[item].messages) if isinstance(item, CopyId) else 1 for item in items)
