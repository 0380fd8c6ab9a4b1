"""Choosing the sessions to delete, and saying what would go with them."""

from collections.abc import Sequence

from vibemem.base.errors import InvalidInputError
from vibemem.base.filters import Filters
from vibemem.deletion import sql
from vibemem.deletion.purge import copies_at_stake
from vibemem.deletion.reports import DeletePreview
from vibemem.notes.sql.index import kept_aside
from vibemem.store import sessions, tombstones
from vibemem.store.database import Database
from vibemem.store.ids import resolve_known
from vibemem.store.tombstones import DELETED, EXCLUDED, SHOWN
from vibemem.text.clean import clean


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


def _narrows(filters: Filters) -> bool:
    """A blank value, as from an unset shell variable, is no filter to a listing. Here it must not mean everything."""
    given = {name: value for name, value in filters.items() if value not in (None, False, (), [])}
    for name, value in given.items():
        if not all(clean(str(item)).strip() for item in (value if isinstance(value, list | tuple) else [value])):
            raise InvalidInputError(f"The {name} to delete by is empty. Give it a value.")
    return bool(given)
