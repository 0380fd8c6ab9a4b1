"""The user's redaction patterns, which hold on every machine that has the key. They travel only in sealed packs.

A pattern may spell out the very secret, so the database keeps the text of other machines' patterns alone.
"""

from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple

import orjson

from vibemem import config
from vibemem.base import times
from vibemem.base.errors import ConfigError
from vibemem.config import Settings
from vibemem.store.database import Database
from vibemem.sync.archives import Archive
from vibemem.sync.tables import PATTERNS, Record
from vibemem.text.scrub import Scrubber

_KINDS = ("patterns", "personal")


class _Known(NamedTuple):
    clock: int
    in_force: bool
    own: bool
    """It was in this machine's config when last seen."""


class News(NamedTuple):
    changed: bool
    warnings: list[str]


def exchange(db: Database, settings: Settings, packs: Iterable[Archive]) -> News:
    """Take in the later word on each pattern, and note what the config has gained or lost. Needs a transaction."""
    known, own, shared, warnings = _known(db), _own(settings), _shared(db), []
    before = dict(shared)
    for pack in packs:
        for id, clock, kind, source in (row for item, row in pack.catalog.rows.items() if item.table is PATTERNS):
            if id not in known or (clock, bool(source)) >= known[id][:2]:
                if source and not (id in _by_id({kind: [source]}) and _is_usable(kind, source)):
                    warnings.append(f"{pack.path} has a redaction pattern that cannot be used here. Upgrade vibemem.")
                    continue
                known[id] = _Known(clock, bool(source), id in known and known[id].own)
                shared[id] = (kind, source)
    for id in known.keys() | own.keys():
        clock, in_force, was_own = known.get(id, _Known(0, False, False))
        if (id in own and not in_force) or (was_own and id not in own):
            clock, in_force = max(clock + 1, times.now()), id in own
        known[id] = _Known(clock, in_force, id in own)
    shared = {id: rule for id, rule in shared.items() if id in known and known[id].in_force and id not in own}
    if known:
        db.set_meta("sync_patterns", orjson.dumps(known, default=list, option=orjson.OPT_SORT_KEYS))
    if shared != before:
        by_kind = {kind: sorted(source for each, source in shared.values() if each == kind) for kind in _KINDS}
        db.set_meta("shared_patterns", orjson.dumps(by_kind).decode())
    return News(shared != before, warnings)


def rows(db: Database, settings: Settings) -> list[Record]:
    """A pattern that was withdrawn has no text."""
    texts = _shared(db) | _own(settings)
    return [
        (id, clock, *(texts[id] if in_force else ("", "")))
        for id, (clock, in_force, _) in _known(db).items()
        if id in texts or not in_force
    ]


def _known(db: Database) -> dict[str, _Known]:
    return {id: _Known(*entry) for id, entry in orjson.loads(db.meta("sync_patterns") or "{}").items()}


def _own(settings: Settings) -> dict[str, tuple[str, str]]:
    configured = config.refreshed(settings)  # without the other machines'
    return _by_id({"patterns": configured.redact_patterns, "personal": configured.redact_personal})


def _shared(db: Database) -> dict[str, tuple[str, str]]:
    return _by_id(orjson.loads(db.meta("shared_patterns") or "{}"))


def _by_id(by_kind: dict[str, Iterable[str]]) -> dict[str, tuple[str, str]]:
    rules = ((kind, source) for kind, sources in by_kind.items() for source in sources if source)
    return {sha256(ascii(rule).encode()).hexdigest(): rule for rule in rules}


def _is_usable(kind: str, source: str) -> bool:
    try:
        Scrubber(*([source] if kind == each else [] for each in _KINDS))
    except ConfigError:
        return False
    return kind in _KINDS
