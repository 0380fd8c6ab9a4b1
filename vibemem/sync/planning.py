"""Deciding what to take from some files. It reads all of that through, and writes nothing."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from vibemem.base.progress import OnProgress, Progress
from vibemem.store import exclusions, redundant_copies, tombstones
from vibemem.store.copies import CopyId
from vibemem.store.database import Database
from vibemem.store.removal import is_pruned
from vibemem.store.sessions import is_stored
from vibemem.store.versions import StoredCopy, find_copy
from vibemem.sync.archives import Archive
from vibemem.sync.format import CopyHeader
from vibemem.sync.sql import queries
from vibemem.sync.sql.contents import Catalog, RowId
from vibemem.sync.tables import CONFIRMED_RESTORES, NOTE_TABLES, PURGES, TABLES, Record, SyncedTable


class IncomingCopy(NamedTuple):
    archive: Archive
    header: CopyHeader
    family: list[str]
    """The session, its parent, and so on up."""
    size: int = 0
    adds_to: StoredCopy | None = None
    """The stored version, if this one only appends to it."""

    @property
    def start(self) -> int:
        return self.adds_to.messages if self.adds_to else 0

    @property
    def id(self) -> CopyId:
        return CopyId(self.header.session, self.header.writer)


@dataclass
class Plan:
    rows: dict[RowId, Record] = field(default_factory=dict)
    notes: dict[str, list[Record]] = field(default_factory=dict)
    """Rows, by table."""
    copies: list[IncomingCopy] = field(default_factory=list)
    """Oldest first, as they lie in the files."""
    excluded: set[str] = field(default_factory=set)
    lifted: set[str] = field(default_factory=set)
    """What was purged here, and has since been restored on a machine with the key."""

    @property
    def size(self) -> int:
        return sum(incoming.size for incoming in self.copies)


def make_plan(
    db: Database, archives: Sequence[Archive], progress: OnProgress | None, promoted: Sequence[IncomingCopy] = ()
) -> Plan:
    """`promoted` are taken instead of whichever versions of those copies the generations would choose."""
    with db.snapshot():
        plan = Plan(_later_rows(db, archives), _other_note_rows(db, archives))
        plan.lifted = _lifted(db, plan.rows, rows_in(archives, CONFIRMED_RESTORES))
        offers = list({offer.id: offer for offer in (*_later_copies(db, archives), *promoted)}.values())
        parents = {header.session: header.facts.parent for _, header, *_ in offers if header.facts.parent}
        offers = [offer._replace(family=_family(db, parents, offer.header.session)) for offer in offers]
        offers = [offer for offer in offers if not is_barred(db, offer, plan.lifted)]
        covered = _covered(db, offers)
    plan.excluded = {offer.header.session for offer in offers if not covered.isdisjoint(offer.family)}
    offers = [offer for offer in offers if offer.header.session not in plan.excluded]
    for done, offer in enumerate(one_file_at_a_time(offers), 1):
        plan.copies.append(offer._replace(size=offer.archive.verify(offer.id, offer.start)))
        if progress:
            progress(Progress("Checking", done, len(offers)))
    plan.copies.sort(key=lambda incoming: (incoming.header.facts.updated or 0, incoming.id))
    return plan


def is_barred(db: Database, incoming: IncomingCopy, lifted: Collection[str] = ()) -> bool:
    line = {up for id in incoming.family for up in tombstones.ancestry(db, id) if up not in lifted}
    return is_pruned(db, incoming.header.session) or any(tombstones.is_marked_purged(db, id) for id in line)


def rows_in(archives: Sequence[Archive], table: SyncedTable) -> set[Record]:
    return {row for archive in archives for id, row in archive.catalog.rows.items() if id.table is table}


def one_file_at_a_time(copies: Sequence[IncomingCopy]) -> Iterator[IncomingCopy]:
    """A sync folder may have more files than a process can keep open."""
    for incoming, following in zip(copies, [*copies[1:], *copies[-1:]], strict=True):
        yield incoming
        if following.archive is not incoming.archive:
            incoming.archive.close()


def _later_rows(db: Database, archives: Sequence[Archive]) -> dict[RowId, Record]:
    offered = Catalog()
    for archive in archives:
        for id, row in archive.catalog.rows.items():
            offered.add_row(id.table, row)
    later = {}
    for table in (table for table in TABLES if table.take):
        stored = {row[0]: row[table.version] for row in queries.rows_of(db, table)}
        for id, row in offered.rows.items():
            if id.table is table and (id.key not in stored or row[table.version] > stored[id.key]):
                later[id] = row
    return later


def _lifted(db: Database, rows: dict[RowId, Record], confirmed: set[Record]) -> set[str]:
    """A restore undoes the purge that it follows, but not that of a parent or of a sub-agent by its own id."""
    actions = [tombstones.Action(*row) for id, row in rows.items() if id.table is PURGES]
    restored = {each.subject for each in actions if not each.purge and (each.subject, each.clock) in confirmed}
    before = queries.standing_purges(db)
    after = before - restored | {each.subject for each in actions if each.purge}
    family = tombstones.with_descendants(db, before & restored)
    return {
        id for id in family if tombstones.is_marked_purged(db, id) and after.isdisjoint(tombstones.ancestry(db, id))
    }


def _other_note_rows(db: Database, archives: Sequence[Archive]) -> dict[str, list[Record]]:
    """Every row that is not stored to the byte: another form of a revision may have lost less to redaction."""
    others = {}
    for table in NOTE_TABLES:
        offered = rows_in(archives, table)
        if offered and (rows := offered.difference(queries.rows_of(db, table))):
            others[table.name] = sorted(rows)
    return others


def _later_copies(db: Database, archives: Sequence[Archive]) -> list[IncomingCopy]:
    newest = redundant_copies.generations(db)
    holders: dict[CopyId, Archive] = {}
    for archive in archives:
        for id, info in archive.catalog.copies.items():
            if info.generation > newest.get(id, -1):
                newest[id], holders[id] = info.generation, archive
    offers, host = [], db.meta("host")
    for archive in archives:
        for id in (id for id in archive.catalog.copies if holders.get(id) is archive):
            old = find_copy(db, *id) if id.writer != host else None  # a clone may have other turns at that generation
            appends = old and archive.only_appends_to(id, old.generation, old.messages)
            offers.append(IncomingCopy(archive, archive.header(id), [], adds_to=old if appends else None))
        if len(archives) > 1:
            archive.close()
    return offers


def _family(db: Database, parents: dict[str, str], session: str) -> list[str]:
    line = tombstones.line_of(session, parents.get)
    return line + tombstones.ancestry(db, line[-1])[1:]


def _covered(db: Database, offers: list[IncomingCopy]) -> set[str]:
    """The offered sessions that `exclude` covers by their own folder or by what is stored of their family."""
    if not (rules := exclusions.in_force(db)):
        return set()
    placed = {header.session for _, header, *_ in offers if header.facts.cwd}
    return {
        header.session
        for _, header, family, *_ in offers
        if (header.facts.is_unplaced and header.session not in placed and not is_stored(db, header.session))
        or rules.covers(header.facts.cwd, header.facts.project_path, remote=header.facts.remote, foreign=True)
        or exclusions.cover(db, rules, family, placed)
    }
