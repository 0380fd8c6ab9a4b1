"""The packs of a sealed folder that anyone could have written: plain ones, and those under a retired key."""

from collections.abc import Sequence

from vibemem.store import hosts
from vibemem.store.database import Database
from vibemem.sync.clones import unfamiliar_copies
from vibemem.sync.inventory import Inventory
from vibemem.sync.packs import Pack
from vibemem.sync.sql.contents import RowId
from vibemem.sync.tables import HOSTS
from vibemem.text.clean import one_line
from vibemem.text.phrases import counted


def dispensable(held: Inventory, name: str, own: Sequence[Pack]) -> list[Pack]:
    """All of this machine's if the database has what they hold, or else none, since one may add to another."""
    has_more = unfamiliar_copies(held.db, name, own) or any(held.lacking(pack, is_own=True) for pack in own)
    return [] if has_more else list(own)


def warnings(db: Database, host: str, packs: Sequence[Pack]) -> list[str]:
    """A sentence for each machine and reason."""
    groups: dict[tuple[str, bool], list[Pack]] = {}
    for pack in packs:
        groups.setdefault((pack.owner, pack.is_sealed), []).append(pack)
    sentences = []
    for (owner, is_sealed), group in groups.items():
        kind = "under an earlier passphrase" if is_sealed else "in the clear"
        found = f"{counted(len(group), 'pack')} {kind} in {group[0].path.parent}, which no sync reads."
        by_hand = "take in those you trust with `vibemem import FILE --own`"
        if owner == host:
            sentences.append(f"This machine has {found} The database lacks some of it: {by_hand}, and remove the rest.")
        else:
            remedy = "Give it the new passphrase" if is_sealed else "Upgrade vibemem there, and run `vibemem sync`"
            sentences.append(
                f"The machine {_label(db, group)} has {found} {remedy}. If it is gone, {by_hand}, and remove them."
            )
    return sentences


def _label(db: Database, group: Sequence[Pack]) -> str:
    owner = group[0].owner
    claimed = (row[1] for pack in group if (row := pack.catalog.rows.get(RowId(HOSTS, owner))))
    return one_line(hosts.label(db, owner) or next(claimed, owner), 64)
