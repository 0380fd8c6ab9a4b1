"""The stored messages behind addresses, and their lengths."""

from typing import NamedTuple

from vibemem.base.errors import DamagedError
from vibemem.search.sql import archive, words
from vibemem.store.addresses import TABLE_BITS, TOOL_BIT
from vibemem.store.bodies import unpack
from vibemem.store.database import Database
from vibemem.store.fulltext import searchable_text
from vibemem_providers.model import Kind


class StoredMessage(NamedTuple):
    idx: int
    kind: Kind
    text: str


class Texts:
    """Reads each message once, however many steps of a search ask for it."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._read: dict[int, StoredMessage] = {}

    def __getitem__(self, address: int) -> StoredMessage:
        if address not in self._read:
            if not (row := archive.message(self._db, address)):
                raise DamagedError(f"The search index of {self._db.path} is damaged. Run `vibemem doctor --repair`.")
            idx, kind, tool, body = row
            self._read[address] = StoredMessage(idx, kind, searchable_text(tool, unpack(body)))
        return self._read[address]

    def lengths(self, addresses: set[int]) -> dict[int, int]:
        """In words."""
        lengths: dict[int, int] = {}
        for table, bit in TABLE_BITS.items():
            if own := [address for address in addresses if address & TOOL_BIT == bit]:
                lengths |= words.lengths(self._db, table, own)
        return lengths
