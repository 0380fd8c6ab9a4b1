"""Deleting and restoring sessions, and listing those that are deleted."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from datetime import UTC, datetime

from vibemem.agents.shell import require_person
from vibemem.base import times
from vibemem.base.errors import InvalidInputError
from vibemem.base.filters import Filters
from vibemem.config import Settings
from vibemem.deletion import other_copies, sql
from vibemem.deletion.purge import copies_at_stake, erase_traces
from vibemem.deletion.reports import RETENTION, DeletePreview, DeleteReport, Excluded, RestoreReport
from vibemem.ingest.indexer import reindex
from vibemem.notes import removal
from vibemem.notes.sql.index import kept_aside
from vibemem.projects import project_name
from vibemem.store import expiry, hosts, ledger, sessions, sources, tombstones
from vibemem.store.change import Change
from vibemem.store.database import Database
from vibemem.store.ids import resolve_known
from vibemem.store.locks import exclusive
from vibemem.store.removal import is_pruned, lift_prunes, lift_purges, purge_sessions
from vibemem.store.tombstones import DELETED, EXCLUDED, SHOWN
from vibemem.text.clean import clean

_LAST_SHOWABLE_MS = times.to_millis(datetime(9999, 1, 1, tzinfo=UTC))


def preview(db: Database, prefixes: Sequence[str], filters: Filters, covered: bool, purge: bool) -> DeletePreview:
    """A purge takes in deleted sessions too, since their text is still stored."""
    filtered = _narrows(filters) or covered
    if not prefixes and not filtered:
        raise InvalidInputError("Name the sessions to delete, or choose them with filters such as --project.")
    if prefixes and filtered:
        raise InvalidInputError("Either name the sessions to delete or choose them with filters, not both.")
    # Only a purge, or asking for them, reaches the sessions that are kept aside.
    states = [EXCLUDED] if covered else [SHOWN, DELETED, EXCLUDED] if purge else [SHOWN]
    ids = resolve_known(db, prefixes) if prefixes else sql.passing(db, filters, states)
    keys = sql.keys_of(db, tombstones.with_descendants(db, ids), hidden_too=purge or covered)
    found = sessions.by_key(db, keys)
    notes = kept_aside(db) if purge and covered and not _narrows(filters) else []
    return DeletePreview(ids, [found[key] for key in keys], copies_at_stake(db.path) if purge else [], notes)


def delete(db: Database, settings: Settings, prefixes: Sequence[str]) -> DeleteReport:
    with ledger.recording(db) as change:
        asked = resolve_known(db, prefixes)
        named = [id for id in asked if not _is_deleted_or_purged(db, id)]
        affected = [id for id in tombstones.with_descendants(db, named) if not tombstones.is_deleted(db, id)]
        _act(change, settings, _without_descendants(db, named), deleted=True)
    return DeleteReport(affected, already_deleted=sorted(set(asked).difference(named)))


def purge(db: Database, settings: Settings, prefixes: Sequence[str]) -> DeleteReport:
    require_person("purge a session")
    with ledger.recording(db) as change:
        named = resolve_known(db, prefixes)
        _act(change, settings, _without_descendants(db, named), deleted=True, purge=True)
        family = tombstones.with_descendants(db, named)
        held = other_copies.here(db, family) + other_copies.elsewhere(db, family)
        affected = purge_sessions(change, named)
    unfinished = erase_traces(db, settings, consented=True)
    return DeleteReport(affected, purged=True, still_held=held + unfinished, unfinished=unfinished)


def purge_covered(db: Database, settings: Settings, filters: Filters) -> DeleteReport:
    """No tombstone is written: the rule is this machine's, and another may hold the only copy and want it."""
    require_person("purge a session")
    with ledger.recording(db) as change:
        covered = preview(db, (), filters, covered=True, purge=True)
        held = other_copies.here(db, tombstones.with_descendants(db, covered.ids))
        affected = purge_sessions(change, covered.ids)
        removal.erase(db, covered.notes)
    unfinished = erase_traces(db, settings, consented=True)
    held += ["Other machines keep their copies. To erase those, add the rule and run this there."]
    return DeleteReport(affected, True, held + unfinished, unfinished, notes=covered.notes)


def restore(db: Database, settings: Settings, prefixes: Sequence[str]) -> RestoreReport:
    # A reindex that is under way would go on withholding a purged session, and then call its source read.
    asked = resolve_known(db, prefixes, restoring=True)
    family = tombstones.with_descendants(db, asked)
    may_lift_a_purge = any(tombstones.is_purged(db, id) or is_pruned(db, id) for id in family)
    with (
        exclusive(db.path, "reindex", wait=True) if may_lift_a_purge else nullcontext(),
        ledger.recording(db) as change,
    ):
        named = [id for id in asked if _can_be_restored(db, id)]
        _refuse_under_purged_parent(db, named)
        _act(change, settings, named, deleted=False)
        back = [id for id in tombstones.with_descendants(db, named) if not tombstones.is_deleted(db, id)]
        back = list(dict.fromkeys(back + (unpruned := lift_prunes(db, back))))
        lifted = lift_purges(db, back)
        sources.read_afresh(db, histories := sources.histories(db) if lifted or unpruned else [])
    if lifted or histories:
        reindex(db, settings, full=False, wait=True, progress=None)
    whole = {id for id in back if sessions.is_stored(db, id)}
    return RestoreReport(
        [id for id in back if id in whole], [id for id in back if id not in whole], sorted(set(asked).difference(back))
    )


def excluded(db: Database) -> list[Excluded]:
    """Latest first. A sub-agent that only follows its parent is not listed."""
    readable = sources.readable(db)
    return [
        Excluded(
            session=id,
            title=title or "",
            provider=id.partition(":")[0],
            project=project_name(path),
            host=host,
            deleted=times.to_datetime(min(max(moment, 0), _LAST_SHOWABLE_MS)),
            deleted_by=RETENTION if expired else writer or "unknown",
            purged=bool(purged),
            restorable=title is not None or id in readable,
        )
        for id, title, path, host, moment, writer, purged, expired in sql.deleted_sessions(db)
    ]


def _narrows(filters: Filters) -> bool:
    """A blank value, as from an unset shell variable, is no filter to a listing. Here it must not mean everything."""
    given = {name: value for name, value in filters.items() if value not in (None, False, (), [])}
    for name, value in given.items():
        if not all(clean(str(item)).strip() for item in (value if isinstance(value, list | tuple) else [value])):
            raise InvalidInputError(f"The {name} to delete by is empty. Give it a value.")
    return bool(given)


def _is_deleted_or_purged(db: Database, id: str) -> bool:
    return tombstones.is_deleted(db, id) or tombstones.is_purged(db, id)


def _can_be_restored(db: Database, id: str) -> bool:
    return is_pruned(db, id) or _is_deleted_or_purged(db, id) or expiry.covers(db, tombstones.ancestry(db, id))


def _act(change: Change, settings: Settings, ids: Iterable[str], deleted: bool, purge: bool = False) -> None:
    db = change.db
    host = hosts.register(db, settings.host)
    for id in ids:
        tombstones.write(db, id, host, deleted, purge)
        change.touch_family(id)


def _without_descendants(db: Database, ids: list[str]) -> list[str]:
    """A sub-agent that goes with its parent gets no tombstone of its own, so that it comes back with it too."""
    chosen, roots = set(ids), []
    for id in ids:
        if chosen.isdisjoint(tombstones.ancestry(db, id)[1:]):
            roots.append(id)
        else:
            chosen.remove(id)  # or, of two that claim each other as parent, neither would go
    return roots


def _refuse_under_purged_parent(db: Database, ids: list[str]) -> None:
    for id in ids:
        purged = [up for up in tombstones.ancestry(db, id)[1:] if tombstones.is_marked_purged(db, up)]
        if purged and purged[-1] not in ids:
            raise InvalidInputError(f"{id} was purged with {purged[-1]}, which started it. Restore that session.")
