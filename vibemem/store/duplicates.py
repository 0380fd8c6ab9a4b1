"""Sessions that vibemem once stored under the name of a conflict copy. Each belongs to its original."""

from vibemem.store.database import Database
from vibemem_providers.registry import installed


def original_of(id: str) -> str | None:
    """The id of the session that this one duplicates, which need not be stored."""
    name, _, native = id.partition(":")
    provider = installed().providers.get(name)
    own = provider.original_id(native) if provider else native
    return None if own == native else f"{name}:{own}"


def deleted_duplicates(db: Database) -> list[str]:
    return list(filter(original_of, db.column("SELECT subject FROM tombstone WHERE deleted")))


def duplicates_of(db: Database, id: str) -> list[str]:
    longer = """SELECT id FROM session WHERE id > ?1 AND id < ?1 || char(1114111)
                UNION SELECT subject FROM purged WHERE subject > ?1 AND subject < ?1 || char(1114111)"""
    return [other for other in db.column(longer, id) if original_of(other) == id]
