"""Which redaction patterns the stored text has met. Only their hashes are kept: a pattern may spell its secret out."""

from hashlib import sha256

import orjson

from vibemem.config import Settings
from vibemem.store.database import Database
from vibemem.text.version import RULES_VERSION


def patterns_in_force(db: Database, settings: Settings) -> Settings:
    """With those of the person's other machines, which a sealed sync brings."""
    shared = orjson.loads(db.meta("shared_patterns") or "{}")
    return settings._replace(
        redact_patterns=tuple(dict.fromkeys([*settings.redact_patterns, *shared.get("patterns", ())])),
        redact_personal=tuple(dict.fromkeys([*settings.redact_personal, *shared.get("personal", ())])),
    )


def hashes_of(settings: Settings) -> set[str]:
    return {f"rules {RULES_VERSION}", *settings.redact_personal, *map(_hash, settings.redact_patterns)}


def applied(db: Database) -> set[str]:
    return set(orjson.loads(db.meta("redacted_with") or "[]"))


def set_applied(db: Database, settings: Settings) -> None:
    db.set_meta("redacted_with", orjson.dumps(sorted(hashes_of(settings))))
    db.execute("DELETE FROM meta WHERE name = 'redacting'")


def not_agreed(db: Database, settings: Settings) -> list[str]:
    """The person's own patterns that no redaction has begun with."""
    hashes = applied(db).union(_under_way(db)[0])
    return [pattern for pattern in settings.redact_patterns if _hash(pattern) not in hashes]


def reached(db: Database, settings: Settings) -> int:
    """The key of the last copy that an unfinished redaction with these patterns has been through."""
    hashes, key = _under_way(db)
    return key if hashes_of(settings) <= set(hashes) else 0


def set_reached(db: Database, settings: Settings, key: int) -> None:
    db.set_meta("redacting", orjson.dumps([sorted(hashes_of(settings)), key]))


def _under_way(db: Database) -> tuple[list[str], int]:
    hashes, key = orjson.loads(db.meta("redacting") or "[[], 0]")
    return hashes, key


def _hash(pattern: str) -> str:
    return sha256(pattern.encode()).hexdigest()[:16]
