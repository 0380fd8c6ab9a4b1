"""Dropping the sessions whose transcripts are gone. When in doubt a session stays, since this is its only copy."""

import os
from collections import Counter
from collections.abc import Collection
from functools import cache

from vibemem.agents.roots import find_roots
from vibemem.agents.shell import require_person
from vibemem.config import Settings
from vibemem.deletion import sql
from vibemem.ingest.scan import scan
from vibemem.store import ledger, marks, revivals, sources, tombstones
from vibemem.store.database import Database
from vibemem.store.locks import exclusive
from vibemem.store.removal import prune_sessions
from vibemem.text.clean import one_line
from vibemem.text.phrases import counted
from vibemem_providers.history import is_history


def orphans(db: Database, settings: Settings) -> dict[int, str]:
    """Ids by key, newest first. Neither a deleted session nor one that another machine also read is among them."""
    return {key: id for key, id, doubt in _absent(db, settings) if not doubt}


def spared(db: Database, settings: Settings) -> list[str]:
    doubts = Counter(doubt for *_, doubt in _absent(db, settings) if doubt)
    return [f"Spared {counted(count, 'session')}, because {doubt}." for doubt, count in doubts.items()]


def prune(db: Database, settings: Settings, only: Collection[str]) -> list[str]:
    require_person("prune sessions")
    with exclusive(db.path, "reindex", wait=True), ledger.recording(db) as change:
        ids = [id for id in orphans(db, settings).values() if not only or id in only]
        prune_sessions(change, ids)
    return ids


def _absent(db: Database, settings: Settings) -> list[tuple[int, str, str | None]]:
    """The key and the id of each session whose transcript is not found, and any reason to spare it.

    It looks now rather than trust `source.gone`.
    """
    found = scan(db, settings, full=True, retry=False)
    present = {item.known.key for item in found.pending if item.known and not is_history(item.source)}
    configured = find_roots(settings)
    doubt_about = cache(_doubt_about)
    absent: dict[int, str | None] = {}
    for key, provider, name, root, path in sources.locations(db):
        if key not in present and not name.startswith(sources.IMPORTED):
            path = one_line(path)
            unreadable = (f"{each.path} cannot be read" for each in found.problems if path.startswith(each.path))
            absent[key] = doubt_about(root, root in configured.get(provider, ())) or next(unreadable, None)
            if not path.startswith(one_line(root)):  # the root only lists it, and its own folder may not be mounted
                absent[key] = absent[key] or doubt_about(os.path.dirname(path), True)
    starred = dict.fromkeys(tombstones.with_descendants(db, marks.starred(db)), "of a star")
    own = sql.read_only_here(db)
    gone = [(key, id, absent[source] or starred.get(id)) for key, id, source in own if source in absent]
    going = {id for _, id, doubt in gone if not doubt}
    continued = dict.fromkeys(revivals.continued_beyond(db, going), "a revived session goes on from there")
    return [(key, id, doubt or continued.get(id)) for key, id, doubt in gone]


def _doubt_about(root: str, is_configured: bool) -> str | None:
    name = one_line(root)
    if not is_configured:
        return f"{name} is no longer configured"
    try:
        return None if os.listdir(root) else f"{name} is empty, as if it were not mounted"
    except FileNotFoundError:
        return f"{name} is missing"
    except OSError:
        return f"{name} cannot be read"
