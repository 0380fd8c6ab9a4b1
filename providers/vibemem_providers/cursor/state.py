"""The keys of the editor's `state.vscdb` files.

The global one can be many gigabytes, is live, and holds the login tokens. So every query names a key or a range
of keys, never `LIKE` (which scans the table), and ends before its rows are used. Values are read as bytes,
because they come as text, as blobs and as invalid UTF-8.
"""

import zlib
from collections.abc import Iterator

import apsw

from vibemem_providers.catalog import Entries, Entry, has_table, refresh
from vibemem_providers.model import Json
from vibemem_providers.records import load_object
from vibemem_providers.sqlite import bounded, cell_bytes, decoded
from vibemem_providers.values import as_object, as_objects, as_text, as_time

_CHATS = "composerData:"
_DRAFT_STATE_LENGTH = 40  # shorter than the hash of one message


def value_of(database: apsw.Connection, key: str) -> bytes | None:
    query = f"SELECT {bounded('value')} FROM cursorDiskKV WHERE key = CAST(? AS TEXT)"
    rows = database.execute(query, (key.encode(errors="replace"),)).fetchall()
    return cell_bytes(rows[0][0]) if rows else None


def keys_under(database: apsw.Connection, prefix: str) -> list[str]:
    """What follows `prefix` in each key that starts with it."""
    query = "SELECT CAST(key AS BLOB) FROM cursorDiskKV WHERE key >= ? AND key < ?"
    return [decoded(key)[len(prefix) :] for (key,) in database.execute(query, _range(prefix))]


def item(database: apsw.Connection, key: str) -> Json:
    if not has_table(database, "ItemTable"):
        return {}
    rows = database.execute(f"SELECT {bounded('value')} FROM ItemTable WHERE key = ?", (key,)).fetchall()
    return as_object(load_object(cell_bytes(rows[0][0]))) if rows else {}


def lists_only(database: apsw.Connection) -> list[str]:
    """The chats in the history list, if the database has the record of none: they are kept in some other form."""
    any_chat = "SELECT 1 FROM cursorDiskKV WHERE key >= ? AND key < ? LIMIT 1"
    if has_table(database, "cursorDiskKV") and database.execute(any_chat, _range(_CHATS)).get:
        return []
    if not has_table(database, "composerHeaders"):
        return []
    return [decoded(chat) for (chat,) in database.execute("SELECT CAST(composerId AS BLOB) FROM composerHeaders")]


def has_opaque_state(composer: Json) -> bool:
    """The model's own copy of the chat. That of a draft is a mere sign."""
    return len(as_text(composer.get("conversationState"))) > _DRAFT_STATE_LENGTH and bool(composer.get("name"))


def scan_editor(database: apsw.Connection, known: Entries) -> Entries:
    if unread := lists_only(database):
        return dict.fromkeys(unread, Entry("listed"))
    if not has_table(database, "cursorDiskKV"):
        return {}
    # Neither column needs the value to be read, and a replaced row gets a new rowid.
    query = "SELECT CAST(key AS BLOB), rowid, octet_length(value) FROM cursorDiskKV WHERE key >= ? AND key < ?"
    rows = database.execute(query, _range(_CHATS)).fetchall()
    probes = {decoded(key)[len(_CHATS) :]: f"{row}:{size}" for key, row, size in rows if size}
    return refresh(known, probes, lambda chat: _examine(database, chat))


def _examine(database: apsw.Connection, chat: str) -> Entry:
    value = value_of(database, _CHATS + chat) or b""
    query = "SELECT count(*), total(octet_length(value)), total(rowid) FROM cursorDiskKV WHERE key >= ? AND key < ?"
    bubbles, size, rows = database.execute(query, _range(f"bubbleId:{chat}:")).get
    loaded = load_object(value)
    composer = as_object(loaded)
    has_messages = bubbles or composer.get("fullConversationHeadersOnly") or inline_bubbles(composer)
    if loaded is not None and not (has_messages or has_opaque_state(composer)):
        return Entry()  # a draft; a damaged row goes on, to be reported by `read`
    lists = (composer.get("subagentComposerIds"), composer.get("subComposerIds"))
    children = [child for ids in lists if isinstance(ids, list) for child in ids if as_text(child) and child != chat]
    stamp = f"{zlib.crc32(value):x}:{bubbles}:{size:.0f}:{rows:.0f}"
    return Entry(stamp, len(value) + int(size), _modified(composer), children or None)


def scan_workspace(database: apsw.Connection, known: Entries) -> Entries:
    """The chats that a workspace lists. Those from 2024 are also kept there, and only they get a stamp."""
    entries = {}
    for chat, composer in workspace_chats(database):
        text = repr(composer).encode() if inline_bubbles(composer) else b""
        entries[chat] = Entry(f"{zlib.crc32(text):x}", len(text), _modified(composer)) if text else Entry()
    return entries


def workspace_chats(database: apsw.Connection) -> Iterator[tuple[str, Json]]:
    """Each chat by its id, with the old chat panel's tabs put in the shape of composers."""
    listing = item(database, "composer.composerData")
    for key in ("selectedComposerIds", "lastFocusedComposerIds"):
        if isinstance(ids := listing.get(key), list):
            yield from ((chat, {}) for chat in ids if as_text(chat))
    for composer in as_objects(listing.get("allComposers")):
        if chat := as_text(composer.get("composerId")):
            yield chat, composer
    for tab in as_objects(item(database, "workbench.panel.aichat.view.aichat.chatdata").get("tabs")):
        if chat := as_text(tab.get("tabId")):
            title, time, bubbles = tab.get("chatTitle"), tab.get("lastSendTime"), tab.get("bubbles")
            yield chat, {"name": title, "lastUpdatedAt": time, "conversation": bubbles}


def inline_bubbles(composer: Json) -> list[Json]:
    """The messages of a chat from before each had a row of its own."""
    return as_objects(composer.get("conversation")) or as_objects(
        [*as_object(composer.get("conversationMap")).values()]
    )


def _modified(composer: Json) -> float:
    return (as_time(composer.get("lastUpdatedAt")) or as_time(composer.get("createdAt")) or 0) / 1000


def _range(prefix: str) -> tuple[str, str]:
    return prefix, prefix[:-1] + chr(ord(prefix[-1]) + 1)
