"""Sessions that vibemem once stored under the name of a conflict copy. Each belongs to its original."""

import orjson

from vibemem.store.database import Database
from vibemem_providers.registry import installed


def original_of(id: str) -> str | None:
    """The id of the session that this one duplicates, which need not be stored."""
    name, _, native = id.partition(":")
    provider = installed().providers.get(name)
    own = provider.original_id(native) if provider else native
    return None if own == native else f"{name}:{own}"


def examined(db: Database) -> tuple[int, list[str]]:
    """The key of the last session that was looked at, and the duplicates up to there that are yet to be folded in."""
    last, waiting = orjson.loads(db.meta("duplicates") or b"[0, []]")
    return last, waiting


def note_examined(db: Database, last: int, waiting: list[str]) -> None:
    db.set_meta("duplicates", orjson.dumps([last, waiting]))


def may_have_duplicates(db: Database) -> bool:
    last, waiting = examined(db)
    return bool(waiting or db.value("SELECT 1 FROM session WHERE key > ? LIMIT 1", last))


def duplicates_of(db: Database, id: str) -> list[str]:
    longer = """SELECT id FROM session WHERE id > ?1 AND id < ?1 || char(1114111)
                UNION SELECT subject FROM purged WHERE subject > ?1 AND subject < ?1 || char(1114111)"""
    return [other for other in db.column(longer, id) if original_of(other) == id]
