"""Bringing what is stored into line with the privacy rules, before any of it is served or sent."""

from vibemem import exclusion
from vibemem.config import Settings
from vibemem.deletion import sources
from vibemem.store import exclusions, tombstones
from vibemem.store.change import changing
from vibemem.store.database import Database


def enforce(db: Database, settings: Settings) -> Settings:
    """It writes nothing unless a rule has changed. Returns the settings to go on with."""
    if (rules := exclusion.parse(settings.exclude)) != exclusions.in_force(db):
        _follow_exclusions(db, rules)
    return settings


def _follow_exclusions(db: Database, rules: exclusion.Exclusions) -> None:
    with changing(db) as change:
        exclusions.put_in_force(db, rules)
        change.touched |= tombstones.refresh_hidden(db, db.column("SELECT key FROM session"))
        sources.read_afresh(db, db.column("SELECT key FROM source WHERE withheld NOTNULL"))
