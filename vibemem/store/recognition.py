"""Telling a damaged database of ours from another file, when SQLite can read neither."""

from pathlib import Path

from vibemem.base import paths
from vibemem.store.database import PAGE_BYTES
from vibemem.store.migrations import APPLICATION_ID

_HEADER_BYTES = 100
_APPLICATION_ID_BYTES = slice(68, 72)
_PAGES_READ = 256  # the schema lies near the start
_LEAF = b"\x0d"
# The type and the two names of a row of sqlite_schema, run together as no SQL text has them.
_SCHEMA_ROW = b"tabletombstonetombstone"


def seems_ours(path: Path) -> bool:
    """By its name, the files beside it, the mark in its header, or what is left of its schema."""
    beside = (paths.ledger(path), paths.lock(path, "reindex"), *paths.snapshots(path))
    is_in_place = path.name == "vibemem.db" or any(file.exists() for file in beside)
    return is_in_place or _has_our_mark(path) or _holds_our_schema(path)


def _has_our_mark(path: Path) -> bool:
    with path.open("rb") as file:
        return int.from_bytes(file.read(_HEADER_BYTES)[_APPLICATION_ID_BYTES]) == APPLICATION_ID


def _holds_our_schema(path: Path) -> bool:
    """Page by page, since an archive that holds a database has the same bytes at other offsets."""
    with path.open("rb") as file:
        pages = (file.read(PAGE_BYTES)[0 if number else _HEADER_BYTES :] for number in range(_PAGES_READ))
        return any(page.startswith(_LEAF) and _SCHEMA_ROW in page for page in pages)
