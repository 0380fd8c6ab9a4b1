"""Which session a revived one goes on from. The link is a mark of its lineage, so it travels with it."""

import re
from typing import NamedTuple

from vibemem.store.database import Database
from vibemem_providers.values import checksum

MARK_OF_S = "(SELECT min(mark) FROM lineage WHERE session = s.key AND mark GLOB s.provider || ' revived *')"


class Link(NamedTuple):
    original: str
    as_of: int
    """When the original was last updated, as it was revived. Its later turns were not carried over."""

    def mark(self, revived: str) -> str:
        """Sessions that share a mark are forks of one another, which two revivals are not."""
        return f"revived {self.original} {self.as_of} {checksum(revived)}"


def link_in(mark: str | None) -> Link | None:
    found = re.fullmatch(r"\S+ revived (.+) ([0-9]{1,15}) \S+", mark or "")
    return Link(found[1], int(found[2])) if found else None


def link_of(db: Database, session: str) -> Link | None:
    return link_in(db.value(f"SELECT {MARK_OF_S} FROM session s WHERE id = ?", session))


def descendants(db: Database, originals: list[str], since: int = 0) -> list[str]:
    """The sessions that were revived from these, as they stood at `since` or later, and from those in turn."""
    links = [(id, link) for id, link in _links(db, "session") if link.as_of >= since]
    family = list(originals)
    for member in family:
        family += [id for id, link in links if link.original == member and id not in family]
    return family[len(originals) :]


def continued_beyond(db: Database, sessions: set[str]) -> set[str]:
    """Those of them that hold the earlier turns of a session that is not among them."""
    original_of = {id: link.original for id, link in _links(db, "active_session")}
    continued = set()
    for id in original_of.keys() - sessions:
        original = original_of[id]
        while original not in continued:
            continued.add(original)
            original = original_of.get(original, original)
    return continued & sessions


def _links(db: Database, among: str) -> list[tuple[str, Link]]:
    select = f"SELECT id, mark FROM lineage JOIN {among} ON key = session WHERE mark GLOB '* revived *'"
    return [(id, link) for id, mark in db.rows(select) if (link := link_in(mark))]
