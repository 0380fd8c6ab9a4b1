"""Whether this machine is in a team. Callers ask before they load the team's package, which is slow to import."""

from vibemem.store.database import Database

TEAM = "team"
"""In `meta`. See team/membership.py."""


def is_joined(db: Database) -> bool:
    return bool(db.meta(TEAM))
