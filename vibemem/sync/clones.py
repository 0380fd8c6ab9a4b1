"""What to do when a file holds a copy under this machine's own id that the database never had.

Either the database was put back to an earlier state, or a clone of the whole machine writes under
the same id. In neither case may the file alter what this machine read from its own transcripts,
nor may this machine's copy replace turns that only the file has. Generations cannot tell: both count up.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from vibemem.store import hosts
from vibemem.store.copies import CopyId
from vibemem.store.database import Database
from vibemem.store.locks import exclusive
from vibemem.store.versions import is_familiar, mark_familiar
from vibemem.sync.archives import Archive
from vibemem.sync.format import Turn
from vibemem.sync.planning import IncomingCopy, one_file_at_a_time
from vibemem.sync.sql import queries
from vibemem.sync.sql.contents import SENDABLE, RowId
from vibemem.sync.tables import HOSTS

_TOOK_NEW_ID = "Other turns arrived under this machine's id, as from a clone of it. It took a new id and kept both."


class Protection(NamedTuple):
    promoted: list[IncomingCopy]
    """Copies with other turns, to be taken under a generation that outranks all that this machine has sent."""
    warnings: list[str]


def unfamiliar_copies(db: Database, name: str, archives: Sequence[Archive]) -> list[IncomingCopy]:
    """Versions of what this machine reads that it neither wrote nor has compared. It reads no message."""
    host, found = hosts.this_host(db, name), []
    for archive in archives:
        for id, info in archive.catalog.copies.items():
            own = queries.read_here(db, id) if id.writer == host else []
            if not all(is_familiar(db, copy.key, info.version) for copy, _ in own):
                found.append(IncomingCopy(archive, archive.header(id), []))
        if len(archives) > 1:
            archive.close()
    return found


def new_id_if_renamed(db: Database, name: str, archives: Sequence[Archive]) -> list[str]:
    """A later label under this machine's id is that of a clone, even if they never read the same session."""
    host = hosts.this_host(db, name) or ""
    named = queries.named_at(db, host)
    labels = (row for archive in archives if (row := archive.catalog.rows.get(RowId(HOSTS, host))))
    if named is None or not any(label != name and since > named for _, label, since, _ in labels):
        return []
    with exclusive(db.path, "reindex", wait=True), db.transaction():
        hosts.leave_id_to_clone(db, name)
    return [f"A clone of this machine writes under its id, so {name} took a new one."]


def protect_own_copies(db: Database, name: str, archives: Sequence[Archive]) -> Protection:
    """Afterwards, whatever is still later than a stored copy is safe to take.

    The index must be up to date, and stay as it is until the copies are taken.
    """
    contained, diverged = [], False
    with_other_turns: dict[CopyId, list[IncomingCopy]] = {}
    for offer in one_file_at_a_time(unfamiliar_copies(db, name, archives)):
        offer.archive.verify(offer.id)
        with db.snapshot():
            for copy, gone in queries.read_here(db, offer.id):
                ours = _message_hashes(SENDABLE.turns(db, copy.key))
                theirs = _message_hashes(offer.archive.turns(offer.id))
                if theirs <= ours:
                    contained.append((copy, offer.header.generation + (theirs != ours), offer))
                else:
                    with_other_turns.setdefault(offer.id, []).append(offer)
                    diverged |= not (gone and ours < theirs)  # else it is the rest of a transcript that is gone
    promoted = []
    with db.transaction():
        for copy, generation, offer in contained:
            copy.outrank(db, generation)
            mark_familiar(db, copy.key, offer.archive.catalog.copies[offer.id].version)
        for id, offers in with_other_turns.items():
            latest = max(offers, key=lambda offer: offer.header.generation)
            own = max((copy.generation(db) for copy, _ in queries.read_here(db, id)), default=0)
            if own >= latest.header.generation:
                promoted.append(latest._replace(header=latest.header._replace(generation=own + 1)))
        if diverged:
            hosts.leave_id_to_clone(db, name)
    return Protection(promoted, [_TOOK_NEW_ID] if diverged else [])


def _message_hashes(turns: Iterable[Turn]) -> set[int]:
    return {hash((turn.id, turn.kind, turn.text)) for turn in turns}
