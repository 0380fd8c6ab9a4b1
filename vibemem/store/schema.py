"""Whether a database is ours, which schema it has, and bringing it up to date."""

from pathlib import Path

from vibemem.base import paths
from vibemem.base.errors import DamagedError, StoreError
from vibemem.store.database import PAGE_BYTES, Database
from vibemem.store.migrations import APPLICATION_ID, MIGRATIONS

_HEADER_BYTES = 100
_APPLICATION_ID_BYTES = slice(68, 72)
_PAGES_READ = 256  # the schema lies near the start
_LEAF = b"\x0d"
# The type and the two names of a row of sqlite_schema, run together as no SQL text has them.
_SCHEMA_ROW = b"tabletombstonetombstone"


def schema_version(db: Database) -> int:
    """The number of migrations applied. Refuses another program's database, and a newer one."""
    [(application, version, tables)] = db.rows(
        "SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version"
    )
    if application != APPLICATION_ID and tables:
        if db.value("SELECT count(*) = 3 FROM sqlite_schema WHERE name IN ('any_session', 'talk_words', 'tombstone')"):
            raise DamagedError(f"{db.path} has lost the mark in its header. Run `vibemem doctor --repair`.")
        raise not_ours(db.path)
    if version > len(MIGRATIONS):
        raise too_new(db.path)
    return int(version)


def too_new(path: Path) -> StoreError:
    return StoreError(f"{path} was written by a newer vibemem. Upgrade, and restart any vibemem that is running.")


def not_ours(path: Path) -> StoreError:
    return StoreError(f"{path} is not a vibemem database. Name another with --db, or read an export with `import`.")


def migrate(db: Database, up_to: int | None = None) -> None:
    """Apply all the missing steps or none, so that no process meets a schema that was never released."""
    with db.transaction():
        apply_missing_steps(db, up_to)


def apply_missing_steps(db: Database, up_to: int | None = None) -> None:
    if missing := MIGRATIONS[schema_version(db) : up_to]:  # another process may have got here first
        for step in missing:
            db.execute(step)
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {up_to or len(MIGRATIONS)}")


def seems_ours(path: Path) -> bool:
    """Of a file that SQLite cannot read: by its name, its neighbours, its header or what is left of its schema."""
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
