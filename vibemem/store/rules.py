"""Whether what is stored is in line with the privacy rules. Every call asks, so it only reads a few values."""

from vibemem import exclusion
from vibemem.config import Settings
from vibemem.exclusion import Exclusions
from vibemem.store import exclusions, ledger, patterns
from vibemem.store.belonging import as_stored
from vibemem.store.database import Database


def are_followed(db: Database, settings: Settings) -> bool:
    """If not, `deletion.rules.enforce` is due."""
    return (
        ledger.is_followed(db)
        and not db.meta("relocate")
        and exclusions_of(settings) == exclusions.in_force(db)
        and patterns.hashes_of(settings) == patterns.applied(db)
    )


def exclusions_of(settings: Settings) -> Exclusions:
    return exclusion.parse([*settings.exclude, *(as_stored(settings, rule) or rule for rule in settings.exclude)])
