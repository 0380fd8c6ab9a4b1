"""What this machine has to offer a sync folder, and whether a pack holds anything besides."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from functools import cached_property

from vibemem.config import Settings
from vibemem.notes.derived import subject
from vibemem.store import redundant_copies, rereading, tombstones
from vibemem.store.copies import CopyId
from vibemem.store.database import Database
from vibemem.store.marks import Mark, is_news
from vibemem.store.removal import is_pruned
from vibemem.store.sessions import is_stored
from vibemem.sync import patterns
from vibemem.sync.packs import Pack, Segment
from vibemem.sync.sql import queries
from vibemem.sync.sql.contents import SENDABLE, Catalog, DatabaseContents, Item, RowId
from vibemem.sync.tables import CONFIRMED_PURGES, CONFIRMED_RESTORES, MARKS, NOTE_TABLES, PATTERNS


class Inventory:
    """The database must stay in one snapshot while it is in use."""

    def __init__(self, db: Database, settings: Settings, sealed: bool) -> None:
        self.db = db
        self.catalog = SENDABLE.catalog(db)
        self.carried: dict[CopyId, Pack] = {}
        """Where to read the copies that are not in the database."""
        self._fingerprints: dict[CopyId, list[bytes]] = {}
        if sealed:
            for row in queries.applied_purges(db):
                self.catalog.add_row(CONFIRMED_PURGES, row)
            for row in queries.own_restores(db):
                self.catalog.add_row(CONFIRMED_RESTORES, row)
            for row in patterns.rows(db, settings):
                self.catalog.add_row(PATTERNS, row)

    def carry(self, packs: Iterable[Pack], is_own: Callable[[Pack], bool]) -> None:
        """Take on what these packs hold and the database lacks, as when `exclude` covers it, so that they may go."""
        for pack in (packs := list(packs)):
            for item in self.lacking(pack, is_own(pack)):
                if isinstance(item, RowId):
                    self.catalog.add_row(item.table, pack.catalog.rows[item])
                elif (pack.catalog.version(item) or ()) > (self.catalog.version(item) or ()):
                    self.carry_copy(item, pack)
        carried = {id.session for id in self.carried}
        for id, row in (item for pack in packs for item in pack.catalog.rows.items()):
            if id.table is MARKS and row[1] in carried:
                self.catalog.add_row(MARKS, self._stored.rows.get(id, row))

    def carry_copy(self, id: CopyId, pack: Pack) -> None:
        self.catalog.copies[id], self.carried[id] = pack.catalog.copies[id], pack

    def stranded(self, packs: Sequence[Pack]) -> list[Pack]:
        """Those with a delta that is news, and cannot be read until an earlier pack arrives."""
        readable = sorted((info.generation, id) for pack in packs for id, info in pack.catalog.copies.items())
        latest = {id: generation for generation, id in readable}

        def is_stranded(segment: Segment) -> bool:
            is_unread = segment.info.generation > latest.get(segment.id, -1)
            return is_unread and self._is_later(segment) and not self._was_removed(segment, is_own=True)

        return [pack for pack in packs if any(map(is_stranded, pack.segments.values()))]

    def lacking(self, pack: Pack, is_own: bool) -> list[Item]:
        """Its text that is not stored, and that the user has not given up. A prune speaks for one machine only."""
        copies = [segment for segment in pack.segments.values() if self._is_later(segment)]
        rows = [(id, row[1]) for id, row in pack.catalog.rows.items() if id.table in NOTE_TABLES]
        marks = [(id, Mark(*row)) for id, row in pack.catalog.rows.items() if id.table is MARKS]
        return [
            *(id for id, mark in marks if is_stored(self.db, mark.session) and is_news(self.db, mark)),
            *(segment.id for segment in copies if not self._was_removed(segment, is_own)),
            *(
                id
                for id, note in rows
                if id not in self._stored.rows and not tombstones.is_purged(self.db, subject(note))
            ),
        ]

    def is_withdrawn(self, pack: Pack) -> bool:
        """Whether it holds something that must no longer be sent."""
        return any(self.catalog.version(item) is None for item in pack.items())

    def is_current(self, pack: Pack, item: Item) -> bool:
        ours, theirs = self.catalog.version(item), pack.catalog.version(item)
        return ours is not None and theirs is not None and theirs >= ours

    def up_to_date(self, among: Iterable[Pack]) -> set[Item]:
        """The items that these packs have, at least as late."""
        return {item for pack in among for item in pack.catalog.items() if self.is_current(pack, item)}

    def fingerprints(self, id: CopyId) -> list[bytes]:
        if id not in self._fingerprints:
            self._fingerprints[id] = rereading.fingerprints(self.db, self.catalog.copies[id].key)
        return self._fingerprints[id]

    @cached_property
    def _stored(self) -> Catalog:
        return DatabaseContents(deleted=True).catalog(self.db)

    @cached_property
    def _generations(self) -> dict[CopyId, int]:
        return redundant_copies.generations(self.db)

    def _is_later(self, segment: Segment) -> bool:
        return segment.info.generation > self._generations.get(segment.id, -1)

    def _was_removed(self, segment: Segment, is_own: bool) -> bool:
        session = segment.id.session
        if is_own and is_pruned(self.db, session):
            return True
        with closing(segment.pack):  # or Windows would not remove it
            return tombstones.is_purged(self.db, session, segment.pack.header(segment.id).facts.parent)
