"""Bringing what is stored into line with the privacy rules, before any of it is served or sent."""

import logging
from contextlib import suppress

from vibemem.backup.replay import replay
from vibemem.base.errors import StoreError
from vibemem.config import Settings
from vibemem.deletion.purge import erase_in_mirror, erase_traces
from vibemem.deletion.redact import follow_patterns
from vibemem.notes import removal
from vibemem.store import documents, exclusions, ledger, patterns, sources
from vibemem.store.change import changing
from vibemem.store.database import Database, explained
from vibemem.store.relocating import relocate
from vibemem.store.rules import exclusions_of

_log = logging.getLogger("vibemem")


def enforce(db: Database, settings: Settings) -> Settings:
    """It writes nothing unless a rule has changed. Returns the settings to go on with."""
    settings = patterns.patterns_in_force(db, settings)
    follow_ledger(db, settings)
    if db.meta("relocate"):
        relocate(db, settings)
    follow_exclusions(db, settings)
    if patterns.hashes_of(settings) != patterns.applied(db):
        follow_patterns(db, settings)
    return settings


def follow_exclusions(db: Database, settings: Settings) -> None:
    rules = exclusions_of(settings)
    if rules == exclusions.in_force(db):
        return
    with changing(db) as change:
        exclusions.put_in_force(db, rules)
        change.refresh_all_hidden()
        documents.remove_hidden(change)
        sources.read_afresh(db, sources.all_withholding(db))
        removal.follow_exclusions(db)
    for sentence in erase_in_mirror(db, settings):  # the scheduled run tries again
        _log.warning(sentence)


def follow_ledger(db: Database, settings: Settings) -> None:
    """Delete and purge again what a backup has brought back. If that cannot be written, nothing may be served."""
    if ledger.is_followed(db):
        return
    with db.snapshot():
        if not ledger.missed(db):
            return
    try:
        with explained(db.path), ledger.recording(db) as change:
            replay(change, ledger.current(db))
    except StoreError as error:
        raise type(error)(f"The database holds what was since deleted, and cannot be corrected. {error}") from error
    with suppress(StoreError), explained(db.path):  # what is left is noted, for `doctor` and the scheduled run
        erase_traces(db, settings)
