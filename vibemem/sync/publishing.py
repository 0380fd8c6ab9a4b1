"""Which packs this machine should write and remove. It follows from the folder and the database alone."""

from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from vibemem.store import redundant_copies
from vibemem.store.copies import CopyId
from vibemem.sync.inventory import Inventory
from vibemem.sync.packs import MOST_SEGMENTS, Pack, Segment
from vibemem.sync.sql.contents import Item, RowId

_SMALL_BYTES = 1 << 20
_MOST_SMALL_PACKS = 16
_ROWS_PER_MESSAGE = 10  # about as many labels or tombstones take the room of one message


class Delivery(NamedTuple):
    write: set[Item]
    bases: dict[CopyId, Segment]
    """What stays in the folder of the copies to write."""
    remove: list[Path]


def plan_delivery(held: Inventory, host: str, folder: Sequence[Pack], unreadable: Collection[str]) -> Delivery:
    """`unreadable` are the machines that have a file which could not be read this time."""
    own = sorted((pack for pack in folder if pack.owner == host), key=lambda pack: (-pack.stamp.size, pack.path))
    to_supply = _items_to_supply(held, host, folder, set(unreadable) - {host})
    kept = [pack for pack in own if not held.is_withdrawn(pack)]
    if host not in unreadable:  # or else that file may be a delta, and of no use without the others
        kept = _worth_keeping(held, to_supply, kept)
        kept = _worth_keeping(held, to_supply, _without_small_packs(kept))
    return delivery_of(held, to_supply, kept, [pack.path for pack in own if pack not in kept])


def delivery_of(held: Inventory, items: set[Item], kept: Sequence[Pack], remove: list[Path]) -> Delivery:
    """Write as much of the items as the packs that are kept lack."""
    tips = _tips(held, items, kept)
    rows = {item for item in held.up_to_date(kept) if isinstance(item, RowId)}
    write = items - rows - {id for id, tip in tips.items() if held.is_current(tip.pack, id)}
    return Delivery(write, {id: tip for id, tip in tips.items() if id in write}, remove)


def _items_to_supply(held: Inventory, host: str, folder: Sequence[Pack], unreadable: Collection[str]) -> set[Item]:
    """A machine supplies what it wrote itself, and whatever else no other machine does.

    Where two began to relay one item at the same time, the one with the lower id goes on.
    """
    supplying = held.up_to_date(pack for pack in folder if pack.owner == host)
    left_to_others = {id for id in held.catalog.copies if id.writer in unreadable} - supplying - held.carried.keys()
    to_supply = set(held.catalog.items()) - left_to_others
    for pack in folder:
        if pack.owner != host:
            for item in held.up_to_date([pack]):
                if _stands_alone(pack, item) and (item not in supplying or pack.owner < host or _is_its(pack, item)):
                    to_supply.discard(item)
    own = {id for id in held.catalog.copies if id.writer == host}
    return (to_supply | own) - (_sent_under_another_id(held, host, folder) - supplying)


def _sent_under_another_id(held: Inventory, host: str, folder: Sequence[Pack]) -> set[Item]:
    equals = redundant_copies.equals(held.db)
    offered = (
        (id, info.generation) for pack in folder if pack.owner != host for id, info in pack.catalog.copies.items()
    )
    return {equals[version] for version in offered if version in equals}


def _stands_alone(pack: Pack, item: Item) -> bool:
    return isinstance(item, RowId) or all(link.pack.owner == pack.owner for link in pack.segments[item].chain)


def _is_its(pack: Pack, item: Item) -> bool:
    return isinstance(item, CopyId) and item.writer == pack.owner


def _tips(held: Inventory, items: Collection[Item], packs: Sequence[Pack]) -> dict[CopyId, Segment]:
    """Of each copy, the latest version that these packs make up and that is current or can be added to."""
    among, tips = set(packs), dict[CopyId, Segment]()
    segments = (segment for pack in packs for id, segment in pack.segments.items() if id in items and segment.chain)
    for segment in sorted(segments, key=lambda segment: -segment.info.generation):
        is_whole = segment.id not in tips and all(link.pack in among for link in segment.chain)
        if is_whole and (held.is_current(segment.pack, segment.id) or _is_fit_base(held, segment)):
            tips[segment.id] = segment
    return tips


def _is_fit_base(held: Inventory, segment: Segment) -> bool:
    if not segment.state or segment.id in held.carried or len(segment.chain) >= MOST_SEGMENTS:
        return False
    return not set(held.fingerprints(segment.id)).isdisjoint(segment.fingerprints())


def _worth_keeping(held: Inventory, to_supply: set[Item], own: list[Pack]) -> list[Pack]:
    """A pack goes when over half of it is of no use. So may then the deltas that add to it."""
    useful: Counter[Pack] = Counter()
    for tip in _tips(held, to_supply, own).values():
        used = Counter(entry.segment for entry in tip.entries()) if tip.base else Counter({tip: tip.size})
        for link in tip.chain:
            useful[link.pack] += _weight(used[link])
    kept, unplaced = [], set(to_supply)
    for pack in own:
        rows = {id for id in pack.catalog.rows if held.is_current(pack, id)}
        if (useful[pack] or rows & unplaced) and 2 * (useful[pack] + len(rows)) >= _whole_weight(pack):
            kept.append(pack)
            unplaced -= rows
    return kept if kept == own else _worth_keeping(held, to_supply, kept)


def _without_small_packs(largest_first: list[Pack]) -> list[Pack]:
    """Too many small packs are joined. One that outweighs all the smaller ones is spared, or it would be sent often."""
    small = [pack for pack in largest_first if pack.stamp.size < _SMALL_BYTES]
    if len(small) <= _MOST_SMALL_PACKS:
        return largest_first
    while len(small) > 2 and small[0].stamp.size > sum(pack.stamp.size for pack in small[1:]):
        del small[0]
    return [pack for pack in largest_first if pack not in small]


def _weight(messages: int) -> int:
    return _ROWS_PER_MESSAGE * (1 + messages)


def _whole_weight(pack: Pack) -> int:
    return sum(_weight(segment.size) for segment in pack.segments.values()) + len(pack.catalog.rows)
