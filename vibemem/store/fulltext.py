"""Writing the full-text tables, which are derived from the stored messages."""

from vibemem.store.addresses import TABLE_BITS, TOOL_BIT
from vibemem.store.bodies import unpack
from vibemem.store.database import Database
from vibemem.text.words import indexed_utf8, indexed_words

_HELD_BYTES = 24 << 20


def searchable_text(tool: str | None, text: str) -> str:
    """What a message is found by, and what its snippet is cut from."""
    return f"{tool} {text}" if tool else text


def searchable_words(tool: str | None, text: bytes) -> bytes:
    """The same in UTF-8, as the tokenizer gets it."""
    return indexed_utf8(b" ".join((tool.encode(), text)) if tool else text)


def optimize(db: Database, table: str) -> None:
    """Merge its segments. Until then, a contentless table keeps the words of a row that was removed."""
    db.execute(f"INSERT INTO {table} ({table}) VALUES ('optimize')")


class FullText:
    """Holds changes back so as to write them in rowid order: FTS5 starts a new segment at every step backwards."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._added: dict[int, bytes] = {}
        self._removed: list[int] = []
        self._held = 0

    def add(self, address: int, words: bytes) -> None:
        self._added[address] = words
        self._held += len(words)
        if self._held > _HELD_BYTES:
            self.flush()

    def add_stored(self, address: int) -> None:
        [(tool, body)] = self._db.rows("SELECT tool, body FROM message WHERE address = ?", address)
        self.add(address, searchable_words(tool, unpack(body).encode()))

    def remove(self, address: int) -> None:
        if self._added.pop(address, None) is None:
            self._removed.append(address)

    def set_title(self, session: int, title: str | None) -> None:
        self._db.execute("DELETE FROM title_words WHERE rowid = ?", (session,))
        if title:
            self._db.execute("INSERT INTO title_words (rowid, words) VALUES (?, ?)", (session, indexed_words(title)))

    def flush(self) -> None:
        removed, added = sorted(self._removed), sorted(self._added.items())
        self._added, self._removed, self._held = {}, [], 0
        for table, bit in TABLE_BITS.items():
            if gone := [(address,) for address in removed if address & TOOL_BIT == bit]:
                self._db.executemany(f"DELETE FROM {table} WHERE rowid = ?", gone)
            if new := [row for row in added if row[0] & TOOL_BIT == bit]:
                self._db.executemany(f"INSERT INTO {table} (rowid, words) VALUES (?, ?)", new)
