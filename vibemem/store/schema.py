"""Which schema a database has, and bringing it up to date."""

from pathlib import Path

from vibemem.base.errors import DamagedError, StoreError
from vibemem.store.database import Database
from vibemem.store.migrations import APPLICATION_ID, MIGRATIONS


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
