"""The stored messages behind addresses, and their lengths."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from vibemem.errors import DamagedError
from vibemem.store.addresses import TABLE_BITS, TOOL_BIT
from vibemem.store.bodies import unpack
from vibemem.store.database import Database
from vibemem.store.fulltext import searchable_text
from vibemem.store.lists import IN_LIST, as_json
from vibemem_providers.model import Kind

_KEPT_CHARACTERS = 2 << 20
_CHARACTERS_PER_MESSAGE = 200  # what the bookkeeping weighs
_KEPT_LENGTHS = 50_000


class Stored(NamedTuple):
    idx: int
    kind: Kind
    text: str


class Texts:
    """Reads each message once, however many steps of a search, and the searches after it, ask for it."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._read: dict[int, Stored] = {}
        self._lengths: dict[int, int] = {}
        self._characters = 0

    @property
    def is_full(self) -> bool:
        return self._characters > _KEPT_CHARACTERS or len(self._lengths) > _KEPT_LENGTHS

    def __getitem__(self, address: int) -> Stored:
        self.load([address])
        return self._read[address]

    def load(self, addresses: Iterable[int]) -> None:
        """Several at once is quicker."""
        if new := [address for address in addresses if address not in self._read]:
            select = f"SELECT address, idx, kind, tool, body FROM message WHERE address {IN_LIST}"
            for address, idx, kind, tool, body in self._db.rows(select, as_json(new)):
                self._read[address] = Stored(idx, kind, searchable_text(tool, unpack(body)))
                self._characters += len(self._read[address].text) + _CHARACTERS_PER_MESSAGE
            if not self._read.keys() >= set(new):
                raise DamagedError(f"The search index of {self._db.path} is damaged. Run `vibemem doctor --repair`.")

    def lengths(self, addresses: set[int]) -> Mapping[int, int]:
        """In words, of these and perhaps others. FTS5 keeps them in a table far smaller than that of the messages."""
        new = addresses.difference(self._lengths)
        for table, bit in TABLE_BITS.items():
            if chosen := [address for address in new if address & TOOL_BIT == bit]:
                rows = self._db.rows(f"SELECT id, sz FROM {table}_docsize WHERE id {IN_LIST}", as_json(chosen))
                self._lengths |= {address: _varint(size) for address, size in rows}
        return self._lengths


def _varint(data: bytes) -> int:
    number = 0
    for byte in data:
        number = number << 7 | byte & 0x7F
    return number
