"""Deleting old sessions, and purging them after a grace period.

The setting is this machine's, so none of it travels. Each run works out afresh what is old, and gives back what no
longer is: a slip in the setting or a wrong clock is undone by correcting it.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from vibemem.agents.shell import require_person
from vibemem.base import times
from vibemem.base.errors import ConfigError
from vibemem.config import Settings, config_file
from vibemem.deletion import deleting, sql
from vibemem.deletion.purge import erase_traces
from vibemem.deletion.reports import Retention
from vibemem.notes.sql.records import cited_sessions
from vibemem.store import expiry, ledger, marks, revivals, sessions, tombstones
from vibemem.store.change import changing
from vibemem.store.database import Database
from vibemem.store.duplicates import original_of
from vibemem.store.removal import purge_sessions

GRACE_DAYS = 30
_SHORTEST_DAYS = 7
_DAYS_BETWEEN_PURGES = 7  # a purge rewrites the database, replaces the snapshots and empties the review queue
_FEW = 10


class _Family(NamedTuple):
    """A session with its sub-agents. They go or stay together."""

    root: str
    members: list[str]
    latest: int
    spared_for: str | None


def plan(db: Database, settings: Settings) -> Retention:
    """What a run would do now."""
    return _survey(db, settings)[0]


def apply(db: Database, settings: Settings, unattended: bool) -> Retention:
    """When `unattended`, a sweeping run only gives sessions back."""
    if not unattended:
        require_person("apply the retention setting")
    if not (settings.retention_sessions or expiry.waiting(db) or expiry.gone_on(db)):
        return plan(db, settings)
    if continued := expiry.gone_on(db):
        deleting.restore(db, settings, continued)
    with changing(db) as change:
        _count_day(db)
        found, latest = _survey(db, settings)
        if unattended and found.sweeping:
            found = replace(found, deleted=[], purged=[])
        expiry.release(db, expiry.waiting(db).keys() - found.days_left.keys())
        for session in found.deleted:
            expiry.take(db, session.session, latest[session.session])
        for id in (*found.returned, *(session.session for session in found.deleted)):
            change.touch_family(id)
    purged = _purge(db, settings) if found.purged else []
    unfinished = erase_traces(db, settings) if purged else []
    return replace(found, purged=purged, returned=[*continued, *found.returned], unfinished=unfinished)


def _purge(db: Database, settings: Settings) -> list[str]:
    with ledger.recording(db) as change:
        due = plan(db, settings).purged  # again, since a restore may have come in between
        purge_sessions(change, due)
        db.set_meta("retention_purged", _today())
    return due


def _count_day(db: Database) -> None:
    """Grace is counted in days with a run, so that neither a leap of the clock nor a long absence uses it up."""
    if _is_new_day(db):
        expiry.count_day(db)
    db.set_meta("retention_day", _today())


def _is_new_day(db: Database) -> bool:
    return (db.meta("retention_day") or _today()) < _today()


def _today() -> int:
    return times.now() // times.DAY_MS


def _survey(db: Database, settings: Settings) -> tuple[Retention, dict[str, int]]:
    """With the time of the last turn of each session that is old."""
    period, waited = _period(settings), expiry.waiting(db)
    families = sorted(_families(db), key=lambda family: family.latest) if period else []
    cutoff = times.now() - period
    old = [family for family in families if family.latest < cutoff]
    going = {member for family in old if not family.spared_for for member in family.members}
    continued = revivals.continued_beyond(db, going)
    old = [it if continued.isdisjoint(it.members) else it._replace(spared_for="revived") for it in old]
    latest = {family.root: family.latest for family in old if not family.spared_for}
    new, shown = [id for id in latest if id not in waited], sum(it.root not in waited for it in families)
    is_new_day = _is_new_day(db)
    left = {id: GRACE_DAYS - days - is_new_day for id, days in waited.items() if id in latest}
    may_purge = abs(_today() - (db.meta("retention_purged") or 0)) >= _DAYS_BETWEEN_PURGES
    following = next((it for it in families if it.latest >= cutoff and not it.spared_for), None)
    found = Retention(
        period=settings.retention_sessions if period else None,
        deleted=sessions.in_order(db, sql.keys_of(db, new, hidden_too=True)),
        sweeping=bool(new) and (len(new) == shown or len(new) > max(_FEW, shown // 2)),
        days_left={id: max(0, days) for id, days in left.items()},
        purged=[id for id, days in left.items() if may_purge and days < 0],
        returned=[id for id in waited if id not in latest and expiry.covers(db, [id])],
        spared=dict(Counter(family.spared_for for family in old if family.spared_for)),
        next_session=following and following.root,
        next_time=times.to_datetime(following and following.latest + period),
    )
    return found, latest


def _families(db: Database) -> Iterator[_Family]:
    """Not those that the user deleted, nor those that `exclude` keeps aside."""
    stored = sql.ages(db)
    reasons = {
        **dict.fromkeys(sql.acted_on(db), "restored or partly deleted"),
        **{id: "undated" for id, (_, latest, _) in stored.items() if latest is None},
        **dict.fromkeys(cited_sessions(db), "cited"),
        **dict.fromkeys(marks.starred(db), "starred"),
    }
    for id, (parent, _, hidden) in stored.items():
        if (parent or original_of(id)) in stored or (hidden and not expiry.covers(db, tombstones.ancestry(db, id))):
            continue
        members = [member for member in tombstones.with_descendants(db, [id]) if member in stored]
        if all(stored[member].hidden != tombstones.EXCLUDED for member in members):
            reason = next(filter(None, map(reasons.get, members)), None)
            yield _Family(id, members, max(stored[member].latest or 0 for member in members), reason)


def _period(settings: Settings) -> int:
    """In milliseconds, or 0 if it is off."""
    typed = settings.retention_sessions
    if typed is None or typed.strip().lower() == "never":
        return 0
    try:
        period = times.parse_duration(typed) or 0
    except times.AmbiguousAgeError:
        period = 0
    if not _SHORTEST_DAYS <= period / times.DAY_MS <= 36_500:
        raise ConfigError(
            f"`retention.sessions` in {config_file()} is {typed[:40]!r}, so nothing is deleted or purged. "
            f'Write an age from {_SHORTEST_DAYS} days to 100 years, such as "90d", "6mo" or "1y", or "never".'
        )
    return period
