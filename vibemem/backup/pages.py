"""Reading a damaged SQLite file page by page, so that a lost page hides no other.

SQLite still decodes the rows: in a copy of the file, each page in turn is made the root of a table. Only which page
belongs to which tree is read here, as https://www.sqlite.org/fileformat2.html describes it.
"""

import math
import os
import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from vibemem.backup.integrity import SIGNS_OF_DAMAGE
from vibemem.base import paths
from vibemem.store.database import PAGE_BYTES, Database
from vibemem.store.migrations import APPLICATION_ID

SCHEMA_ROOT = 1

_INDEX_INTERIOR, _TABLE_INTERIOR, _INDEX_LEAF, _TABLE_LEAF = 2, 5, 10, 13
_FREE, _CHILD = 2, 5  # entries of a pointer map
_PAGE_SIZE, _PAGE_COUNT, _LAST_ROOT = slice(16, 18), slice(28, 32), slice(52, 56)
_USER_VERSION, _APPLICATION = slice(60, 64), slice(68, 72)
_LOCK_BYTE = 1 << 30
_MOST_COLUMNS = 48
# A field that a record lacks reads as infinity, which vibemem never stores.
_COLUMNS = ", ".join(f"c{number} DEFAULT 9e999" for number in range(_MOST_COLUMNS))
_WINDOWS = f"CREATE TABLE numbered ({_COLUMNS}); CREATE TABLE keyed ({_COLUMNS}, PRIMARY KEY (c0)) WITHOUT ROWID"


class Record(NamedTuple):
    rowid: int | None
    """None in an index or a table without rowids."""
    fields: tuple[Any, ...]


class _Page(NamedTuple):
    type: int
    cells: int


class Pages:
    def __init__(self, db: Database, pages: dict[int, _Page], parents: dict[int, int], version: int | None) -> None:
        self._db, self._pages = db, pages
        self.version = version
        """Of the schema, if the header is there to say."""
        self.trees: defaultdict[int, list[int]] = defaultdict(list)
        """The pages that can be read, by their root, or else by the highest page that is known above them."""
        for number in pages:
            self.trees[_root(parents, number)].append(number)
        # Only the interior pages of a table with rowids hold no rows.
        rowless = {parents.get(number) for number, page in pages.items() if page.type in (_TABLE_INTERIOR, _TABLE_LEAF)}
        lost = {*parents, *parents.values()} - pages.keys() - rowless
        self._with_holes = {_root(parents, number) for number in lost}

    def is_whole(self, root: int) -> bool:
        """Whether no page with rows was found missing so far."""
        return bool(self.trees.get(root)) and root not in self._with_holes

    def records(self, root: int) -> Iterator[Record]:
        """Some may come twice."""
        for number in self.trees.get(root, ()):
            page, read = self._pages[number], 0
            if page.type == _TABLE_INTERIOR:
                continue
            for record in self._of_leaf(number) if page.type != _INDEX_INTERIOR else self._below(number):
                read += 1
                yield record
            if read < page.cells:
                self._with_holes.add(root)

    def _of_leaf(self, number: int) -> Iterator[Record]:
        """A row whose overflow page is lost costs none of its neighbours."""
        page = self._pages[number]
        window = self._look_at(number)
        select = f"SELECT {'rowid' if page.type == _TABLE_LEAF else 'NULL'}, * FROM {window} LIMIT -1 OFFSET ?"
        rows, position = [], 0
        while position < page.cells:
            with suppress(*SIGNS_OF_DAMAGE):
                for row in self._db.execute(select, (position,)):
                    rows.append(row)
                    position += 1
            position += 1
        return _as_records(rows)

    def _below(self, number: int) -> Iterator[Record]:
        """An index keeps entries in its interior pages too. Those beyond a lost child are reached from the far end."""
        window, rows = self._look_at(number), []
        for direction in ("ASC", "DESC"):
            with suppress(*SIGNS_OF_DAMAGE):
                for row in self._db.execute(f"SELECT NULL, * FROM {window} ORDER BY c0 {direction}"):
                    rows.append(row)
                break
        return _as_records(rows)

    def _look_at(self, number: int) -> str:
        window = "numbered" if self._pages[number].type == _TABLE_LEAF else "keyed"
        self._db.rows("UPDATE sqlite_schema SET rootpage = ? WHERE name = ?", number, window)
        self._db.rows("PRAGMA writable_schema = RESET; PRAGMA writable_schema = ON")
        return window


@contextmanager
def pages_in(path: Path, scratch: Path) -> Iterator[Pages]:
    """With what its WAL holds. The file is not changed."""
    copy = scratch / "copy.db"
    for original, duplicate in zip((path, *paths.companions(path)), (copy, *paths.companions(copy)), strict=True):
        if original == path or original.is_file():
            shutil.copyfile(original, duplicate)
    header = _header(copy)
    size = _page_size(header)
    first_page = _first_page(scratch / "blank.db", size)
    _overwrite_start(copy, first_page)
    _apply_journal(copy, size)
    header = _header(copy) or header
    _overwrite_start(copy, first_page)
    os.truncate(copy, math.ceil(copy.stat().st_size / size) * size)
    with copy.open("rb") as file:
        pages, parents = _survey(file, size, is_mapped=not header or any(header[_LAST_ROOT]))
    with closing(Database(copy)) as db:
        db.rows("PRAGMA writable_schema = ON; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        yield Pages(db, pages, parents, int.from_bytes(header[_USER_VERSION]) if header else None)


def _header(path: Path) -> bytes:
    """Empty if it is not to be trusted."""
    with path.open("rb") as file:
        header = file.read(100)
    return header if int.from_bytes(header[_APPLICATION]) == APPLICATION_ID else b""


def _page_size(header: bytes) -> int:
    size = int.from_bytes(header[_PAGE_SIZE])
    return 65536 if size == 1 else size if size >= 4096 and size.bit_count() == 1 else PAGE_BYTES


def _first_page(path: Path, size: int) -> bytes:
    """That of a database with only the two tables through which pages are read."""
    path.touch(0o600)
    with closing(Database(path)) as db:
        db.execute(f"PRAGMA page_size = {size}; {_WINDOWS}")
    page = bytearray(path.read_bytes()[:size])
    page[_PAGE_COUNT] = bytes(4)  # which SQLite takes to mean the size of the file
    return bytes(page)


def _overwrite_start(path: Path, content: bytes) -> None:
    with path.open("rb+") as file:
        file.write(content)


def _apply_journal(path: Path, size: int) -> None:
    with suppress(*SIGNS_OF_DAMAGE), closing(Database(path)) as db:
        db.pragma("writable_schema", True)
        # SQLite refuses to write a WAL back into a file that is much shorter than it should be.
        os.truncate(path, max(db.pragma("page_count") * size, path.stat().st_size))
        db.wal_checkpoint()
    for companion in paths.companions(path):
        companion.unlink(missing_ok=True)


def _survey(file: BinaryIO, size: int, is_mapped: bool) -> tuple[dict[int, _Page], dict[int, int]]:
    """The pages of trees, and their parents. A parent names its children, and a pointer map names their parent."""
    pages: dict[int, _Page] = {}
    named: dict[int, int] = {}
    mapped: dict[int, int] = {}
    free = set()
    file.seek(size)
    for number, data in enumerate(iter(lambda: file.read(size), b""), 2):
        if is_mapped and _is_pointer_map(number, size):
            for page, offset in enumerate(range(0, size - 4, 5), number + 1):
                if data[offset] == _CHILD:
                    mapped[page] = _number(data, offset + 1)
                elif data[offset] == _FREE and not _number(data, offset + 1):
                    free.add(page)
        elif data[0] in (_INDEX_INTERIOR, _TABLE_INTERIOR, _INDEX_LEAF, _TABLE_LEAF) and number not in free:
            pages[number] = page_head = _Page(data[0], min(_number(data, 3, 2), size // 6))
            if page_head.type in (_INDEX_INTERIOR, _TABLE_INTERIOR):
                cells = [_number(data, 12 + 2 * cell, 2) for cell in range(page_head.cells)]
                named |= {_number(data, offset): number for offset in (8, *cells)}
    return pages, mapped | named


def _is_pointer_map(number: int, size: int) -> bool:
    span = size // 5 + 1
    place = (number - 2) // span * span + 2
    return number == place + (place == _LOCK_BYTE // size + 1)


def _number(data: bytes, offset: int, width: int = 4) -> int:
    return int.from_bytes(data[offset : offset + width])


def _root(parents: dict[int, int], number: int) -> int:
    seen = set()
    while number in parents and number not in seen:
        seen.add(number)
        number = parents[number]
    return number


def _as_records(rows: list[Any]) -> Iterator[Record]:
    for rowid, *values in rows:
        if fields := tuple(takewhile(lambda value: value != math.inf, values)):
            yield Record(rowid, fields)
