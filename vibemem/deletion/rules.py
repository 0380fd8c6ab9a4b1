"""Bringing what is stored into line with the privacy rules, before any of it is served or sent."""

from vibemem import exclusion
from vibemem.config import Settings
from vibemem.deletion import ledger, patterns, sources
from vibemem.store import exclusions, tombstones
from vibemem.store.belonging import as_stored
from vibemem.store.change import changing
from vibemem.store.database import Database


def enforce(db: Database, settings: Settings) -> Settings:
    """It writes nothing unless a rule has changed. Returns the settings to go on with."""
    settings = patterns.patterns_in_force(db, settings)
    if not ledger.is_followed(db):
        from vibemem.deletion.replay import follow_ledger

        follow_ledger(db, settings)
    if db.meta("relocate"):
        from vibemem.ingest.relocating import relocate

        relocate(db, settings)
    follow_exclusions(db, settings)
    if patterns.marks_of(settings) != patterns.applied(db):
        from vibemem.deletion.redact import follow_patterns

        follow_patterns(db, settings)
    return settings


def follow_exclusions(db: Database, settings: Settings) -> None:
    rules = exclusion.parse([*settings.exclude, *(as_stored(settings, rule) or rule for rule in settings.exclude)])
    if rules == exclusions.in_force(db):
        return
    with changing(db) as change:
        exclusions.put_in_force(db, rules)
        change.touched |= tombstones.refresh_hidden(db, db.column("SELECT key FROM session"))
        sources.read_afresh(db, db.column("SELECT key FROM source WHERE withheld NOTNULL"))
        if db.value("SELECT 1 FROM note_revision LIMIT 1"):
            from vibemem.notes import removal

            removal.follow_exclusions(db)
