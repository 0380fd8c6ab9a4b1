"""The bounded local log of what agents asked and what happened to notes.

It is a plain file, so that writing to it never waits for the database.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import orjson

from vibemem.base import paths, times
from vibemem.base.files import write_text

_MAX_BYTES = 1 << 20
_LATEST_TIME = 1 << 44


@dataclass
class Entry:
    time: datetime | None
    actor: str
    action: str
    detail: str
    """Free text, such as a query. A purge erases it from every entry."""
    outcome: str
    """Counts and ids only."""


def record(db: Path, actor: str, action: str, detail: str = "", outcome: str = "") -> None:
    """`actor` and `detail` must be redacted already. A log that cannot be written stops nothing."""
    path = paths.audit_log(db)
    line = orjson.dumps([times.now(), actor, action, detail, outcome], option=orjson.OPT_APPEND_NEWLINE)
    with suppress(OSError):
        paths.require_regular(path)
        with open(path, "ab", buffering=0, opener=lambda name, flags: os.open(name, flags, 0o600)) as log:
            log.write(line)
            size = log.tell()
        if size > _MAX_BYTES:
            entries = _entries(path)
            _rewrite(path, entries[len(entries) // 2 :])


def recent(db: Path, limit: int) -> list[Entry]:
    """Oldest first."""
    entries = _entries(paths.audit_log(db))[-limit:]
    return [Entry(times.to_datetime(int(time)), *map(str, rest)) for time, *rest in entries]


def erase_details(db: Path) -> None:
    redact(db, lambda detail: "")


def redact(db: Path, scrub: Callable[[str], str]) -> None:
    if entries := _entries(path := paths.audit_log(db)):
        _rewrite(path, [[*head, scrub(str(detail)), outcome] for *head, detail, outcome in entries])


def _entries(path: Path) -> list[list[int | str]]:
    if not os.path.isfile(path):
        return []
    entries = []
    with suppress(FileNotFoundError), open(path, "rb") as log:
        for line in log:
            with suppress(orjson.JSONDecodeError):  # cut short by a full disk
                entries.append(orjson.loads(line))
    return [entry for entry in entries if _is_entry(entry)]


def _is_entry(value: object) -> bool:
    match value:
        case [int(time), str(), str(), str(), str()]:
            return 0 <= time < _LATEST_TIME
    return False


def _rewrite(path: Path, entries: list[list[int | str]]) -> None:
    write_text(path, "".join(f"{orjson.dumps(entry).decode()}\n" for entry in entries))
