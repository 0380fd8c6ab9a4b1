"""Which machines and sessions are the user's, and which came from someone else's file.

A machine that is first met in such a file is a stranger, until a file of the user's own names it as theirs. Nothing
makes it a stranger again, so the order of merges does not matter.
"""

from collections.abc import Iterable

from vibemem.store.database import Database

_STRANGERS = "(SELECT id FROM host WHERE NOT own)"
_THEIRS = f"SELECT key FROM copy WHERE session = s.key AND messages AND writer IN {_STRANGERS}"
_OURS = f"SELECT key FROM copy WHERE session = s.key AND messages AND writer NOT IN {_STRANGERS}"

# Messages are compared only where both have a copy, which is rare.
IS_FOREIGN = f"""(CASE
    WHEN NOT EXISTS {_STRANGERS} OR NOT EXISTS ({_THEIRS}) THEN FALSE
    WHEN NOT EXISTS ({_OURS}) THEN TRUE
    ELSE EXISTS (SELECT digest FROM message WHERE copy IN ({_THEIRS}) AND idx NOT NULL
                 EXCEPT SELECT digest FROM message WHERE copy IN ({_OURS})) END)"""
"""For a session named `s`: it shows a turn that none of the user's machines has read."""
IS_OWN = f"NOT {IS_FOREIGN}"


def own_machines(db: Database) -> set[str]:
    return set(db.column("SELECT id FROM host WHERE own"))


def meet(db: Database, hosts: Iterable[str]) -> None:
    """A file need not label the machines that wrote it."""
    db.executemany("INSERT OR IGNORE INTO host VALUES (?, 'unknown', 0, FALSE)", zip(hosts))


def claim(db: Database, hosts: Iterable[str]) -> None:
    db.executemany("INSERT INTO host VALUES (?, 'unknown', 0, TRUE) ON CONFLICT DO UPDATE SET own = TRUE", zip(hosts))


def foreign_sessions(db: Database) -> set[str]:
    """Of those that are shown."""
    return set(db.column(f"SELECT id FROM active_session s WHERE {IS_FOREIGN}"))
