"""Deciding what to take from some files. It reads all of that through, and writes nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from vibemem.base.progress import OnProgress, Progress
from vibemem.store import exclusions, tombstones
from vibemem.store.database import Database
from vibemem.sync import duplicates
from vibemem.sync.archives import Archive
from vibemem.sync.contents import Catalog, RowId
from vibemem.sync.format import CopyId, Head, Listed
from vibemem.sync.parts import NOTE_PARTS, PARTS, Record


class Wanted(NamedTuple):
    archive: Archive
    head: Head
    family: list[str]
    """The session, its parent, and so on up."""
    size: int = 0
    adds_to: Listed | None = None
    """The stored version, if this one only appends to it."""

    @property
    def start(self) -> int:
        return self.adds_to.messages if self.adds_to else 0

    @property
    def id(self) -> CopyId:
        return CopyId(self.head.session, self.head.writer)


@dataclass
class Plan:
    rows: dict[RowId, Record] = field(default_factory=dict)
    notes: dict[str, list[Record]] = field(default_factory=dict)
    """Rows, by table."""
    copies: list[Wanted] = field(default_factory=list)
    """Oldest first, as the indexer has it."""
    excluded: set[str] = field(default_factory=set)

    @property
    def size(self) -> int:
        return sum(wanted.size for wanted in self.copies)


def make_plan(
    db: Database,
    archives: Sequence[Archive],
    progress: OnProgress | None,
    promoted: Sequence[Wanted],
) -> Plan:
    """`promoted` are taken instead of whichever versions of those copies the generations would choose."""
    with db.snapshot():
        plan = Plan(_later_rows(db, archives), _other_note_rows(db, archives))
        offers = list({offer.id: offer for offer in (*_later_copies(db, archives), *promoted)}.values())
        parents = {head.session: head.facts.parent for _, head, *_ in offers if head.facts.parent}
        offers = [offer._replace(family=_family(db, parents, offer.head.session)) for offer in offers]
        offers = [offer for offer in offers if not is_barred(db, offer)]
        covered = _covered(db, offers)
    plan.excluded = {offer.head.session for offer in offers if not covered.isdisjoint(offer.family)}
    offers = [offer for offer in offers if offer.head.session not in plan.excluded]
    for done, offer in enumerate(one_file_at_a_time(offers), 1):
        plan.copies.append(offer._replace(size=offer.archive.verify(offer.id, offer.start)))
        if progress:
            progress(Progress("Checking", done, len(offers)))
    plan.copies.sort(key=lambda wanted: (wanted.head.facts.updated or 0, wanted.id))
    return plan


def is_barred(db: Database, wanted: Wanted) -> bool:
    pruned = db.value("SELECT 1 FROM pruned WHERE subject = ?", wanted.head.session)
    return bool(pruned) or any(tombstones.is_purged(db, id) for id in wanted.family)


def one_file_at_a_time(copies: Sequence[Wanted]) -> Iterator[Wanted]:
    """A sync folder may have more files than a process can keep open."""
    for wanted, following in zip(copies, [*copies[1:], *copies[-1:]], strict=True):
        yield wanted
        if following.archive is not wanted.archive:
            wanted.archive.close()


def _later_rows(db: Database, archives: Sequence[Archive]) -> dict[RowId, Record]:
    offered = Catalog()
    for archive in archives:
        for id, row in archive.catalog.rows.items():
            offered.add_row(id.part, row)
    later = {}
    for part in (part for part in PARTS if part.take):
        stored = {row[0]: row[part.version] for row in db.rows(f"SELECT {part.names} FROM {part.table}")}
        for id, row in offered.rows.items():
            if id.part is part and (id.key not in stored or row[part.version] > stored[id.key]):
                later[id] = row
    return later


def _other_note_rows(db: Database, archives: Sequence[Archive]) -> dict[str, list[Record]]:
    """Every row that is not stored to the byte: another form of a revision may have lost less to redaction."""
    others = {}
    for part in NOTE_PARTS:
        offered = {row for archive in archives for id, row in archive.catalog.rows.items() if id.part is part}
        if offered and (rows := offered.difference(db.execute(f"SELECT {part.names} FROM {part.table}"))):
            others[part.table] = sorted(rows)
    return others


def _later_copies(db: Database, archives: Sequence[Archive]) -> list[Wanted]:
    rows = db.rows(
        "SELECT id, writer, copy.key, generation, copy.messages FROM copy JOIN session ON session.key = session"
    )
    stored = {CopyId(session, writer): Listed(*listed) for session, writer, *listed in rows}
    newest = duplicates.generations(db) | {id: listed.generation for id, listed in stored.items()}
    holders: dict[CopyId, Archive] = {}
    for archive in archives:
        for id, listed in archive.catalog.copies.items():
            if listed.generation > newest.get(id, -1):
                newest[id], holders[id] = listed.generation, archive
    offers, host = [], db.meta("host")
    for archive in archives:
        for id in (id for id in archive.catalog.copies if holders.get(id) is archive):
            old = stored.get(id) if id.writer != host else None  # a clone may have had other turns at that generation
            appends = old and archive.only_appends_to(id, old.generation, old.messages)
            offers.append(Wanted(archive, archive.head(id), [], adds_to=old if appends else None))
        if len(archives) > 1:
            archive.close()
    return offers


def _family(db: Database, parents: dict[str, str], session: str) -> list[str]:
    line = [session]
    while (parent := parents.get(line[-1])) and parent not in line:
        line.append(parent)
    return line + tombstones.ancestry(db, line[-1])[1:]


def _covered(db: Database, offers: list[Wanted]) -> set[str]:
    """The offered sessions that `exclude` covers by their own folder or by what is stored of their family."""
    if not (rules := exclusions.in_force(db)):
        return set()
    return {
        head.session
        for _, head, family, *_ in offers
        if rules.covers(head.facts.cwd, head.facts.project_path, remote=head.facts.remote, foreign=True)
        or exclusions.cover(db, rules, family)
    }
