"""Finding the session that a person means, among the deleted as well as the stored."""

from collections.abc import Sequence

from vibemem.base.errors import NotFoundError
from vibemem.base.typed import sessions_named
from vibemem.store.database import Database

_KNOWN = """
    SELECT id FROM any_session UNION SELECT subject FROM pruned
    UNION SELECT subject FROM tombstone WHERE subject NOT LIKE 'note:%'
    UNION SELECT subject FROM purged WHERE subject NOT LIKE 'note:%'"""


def resolve(db: Database, prefixes: Sequence[str]) -> list[str]:
    """Whole ids. A prefix is resolved among all that are known, so that a repeated command means the same session."""
    ids = set(db.column(_KNOWN))
    return list(dict.fromkeys(prefix if prefix in ids else _only(prefix, ids) for prefix in prefixes))


def _only(prefix: str, ids: set[str]) -> str:
    found = sessions_named(prefix, ids)
    if not found:
        raise NotFoundError(f"No session starts with {prefix!r}. `vibemem sessions` and `vibemem excluded` show ids.")
    if len(found) > 1:
        names = ", ".join(found[:5]) + (", …" if len(found) > 5 else "")
        raise NotFoundError(f"{len(found)} sessions start with {prefix!r}: {names}. Give more of the id.")
    return found[0]
