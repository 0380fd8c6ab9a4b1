"""Noting which text and which requests a fork or a resume copied, so that each counts once, where it came first."""

from array import array
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from vibemem.store import requests
from vibemem.store.addresses import KIND_BITS, ORDINAL_SHIFT, SLOT_MASK, TOOL_BIT
from vibemem.store.database import Database
from vibemem.store.facts import PROMPTS_ONLY
from vibemem.store.lists import as_json


class _Member(NamedTuple):
    """A session's messages in order, by column: a chain of resumes may hold a million of them."""

    key: int
    addresses: "array[int]"
    digests: "array[int]"
    times: "array[int]"
    prompts_only: bool


def mark_copied(db: Database, sessions: Iterable[int]) -> None:
    """Work out anew which text and which requests `sessions` and all their relatives repeat."""
    pending = set(sessions)
    while pending:
        family = family_of(db, [pending.pop()])
        pending -= family
        db.executemany("DELETE FROM copied WHERE session = ?", [(member,) for member in family])
        eldest_first = _mark_family(db, family) if len(family) > 1 else []
        requests.count_once(db, eldest_first)
        for session in family.difference(eldest_first):
            requests.count_once(db, [session])


def family_of(db: Database, sessions: Iterable[int]) -> set[int]:
    """They, and all their forks, resumes and originals."""
    # Marks and sessions alternate, so that each mark is followed once however many share it. An id is a mark too.
    select = """WITH RECURSIVE reached (session, mark) AS (
                    SELECT value, NULL FROM json_each(?)
                    UNION SELECT NULL, lineage.mark FROM reached JOIN lineage USING (session)
                    UNION SELECT NULL, id FROM reached JOIN session ON key = reached.session
                    UNION SELECT key, NULL FROM reached JOIN session ON id = mark
                    UNION SELECT lineage.session, NULL FROM reached JOIN lineage USING (mark))
                SELECT session FROM reached WHERE session IS NOT NULL"""
    return set(db.column(select, as_json(sessions)))


def _mark_family(db: Database, family: Iterable[int]) -> list[int]:
    """Fill `copied` for these relatives. Returns those that are not hidden, eldest first."""
    said_in: dict[int, int] = {}
    members = _eldest_first(db, family)
    for key, addresses, digests, _, prompts_only in members:
        runs: dict[int, list[list[int]]] = {0: [], TOOL_BIT: []}
        for address, digest in zip(addresses, digests, strict=True):
            if (origin := said_in.get(digest)) is not None:
                _extend(runs[address & TOOL_BIT], address, origin)
            elif address & (TOOL_BIT | SLOT_MASK) == KIND_BITS["user"] and not prompts_only:
                break  # the fork's own life begins
        db.executemany("INSERT INTO copied VALUES (?, ?, ?, ?)", [(key, *run) for run in runs[0] + runs[TOOL_BIT]])
        said_in.update(dict.fromkeys(set(digests).difference(said_in), key))
    return [member.key for member in members]


def _extend(runs: list[list[int]], address: int, origin: int) -> None:
    if runs and runs[-1][2] == origin and (address >> ORDINAL_SHIFT) - (runs[-1][1] >> ORDINAL_SHIFT) == 1:
        runs[-1][1] = address
    else:
        runs.append([address, address, origin])


def _eldest_first(db: Database, family: Iterable[int]) -> list[_Member]:
    """A fork may keep the original's times, so when they tie, the one that went its own way first is the elder.

    An original of which only the prompts are left comes last, since its fork has the answers too.
    """
    select = f"""SELECT coalesce(started, 0), copied_from IS NOT NULL, id, fidelity IS {PROMPTS_ONLY}
                FROM session JOIN copy ON copy.key = shown WHERE session.key = ? AND NOT hidden"""
    members = [(*row, _member(db, key, bool(poor))) for key in family for *row, poor in db.rows(select, key)]
    holders: Counter[int] = Counter()
    for *_, member in members:
        holders.update(set(member.digests))

    def parted(member: _Member) -> int:
        return next(
            (time for digest, time in zip(member.digests, member.times, strict=True) if holders[digest] == 1), 0
        )

    ranks = ((each.prompts_only, start, is_fork, parted(each), id, each) for start, is_fork, id, each in members)
    return [rank[-1] for rank in sorted(ranks)]


def _member(db: Database, session: int, prompts_only: bool) -> _Member:
    select = "SELECT address, digest, coalesce(time, 0) FROM message WHERE session = ? AND idx IS NOT NULL ORDER BY idx"
    rows = db.rows(select, session)
    addresses, digests, times = (array("q", [row[column] for row in rows]) for column in range(3))
    return _Member(session, addresses, digests, times, prompts_only)
