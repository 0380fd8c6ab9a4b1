"""Documents are stored as sessions are, a section to a message, but only for as long as their files hold them.

A document's id is `document:` and its source's name. Only the views `any_entry` and `active_entry` show it.
"""

from collections.abc import Collection

from vibemem.base.session import DOCUMENT
from vibemem.store.change import Change
from vibemem.store.copies import CopyWriter
from vibemem.store.ids import session_id
from vibemem.store.removal import remove_sessions


def clear(change: Change, name: str) -> None:
    """Take out a document's text, to make room for what its file says now."""
    select = "SELECT session, key FROM copy WHERE session = (SELECT key FROM session WHERE id = ?)"
    for session, copy in change.db.rows(select, session_id(DOCUMENT, name)):
        CopyWriter(session, copy).remove(change)


def remove(change: Change, names: Collection[str]) -> None:
    """With no tombstone and no record of their sources, so that a file that comes back is read as new."""
    remove_sessions(change, [session_id(DOCUMENT, name) for name in names])
    change.db.executemany("DELETE FROM source WHERE provider = ? AND name = ?", [(DOCUMENT, name) for name in names])


def remove_hidden(change: Change) -> None:
    """What `exclude` covers need not be kept aside: its file has it."""
    ids = change.db.column("SELECT id FROM session WHERE provider = ? AND hidden", DOCUMENT)
    remove(change, [id.partition(":")[2] for id in ids])
