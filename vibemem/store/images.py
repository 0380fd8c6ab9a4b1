"""Pictures, each stored once. A trigger removes one with the last message that has it."""

import hashlib
import re
from collections.abc import Iterable

import apsw

from vibemem.base.transcript import Image
from vibemem.store.database import Database

MAX_BYTES = 16 << 20
"""Of all the pictures of one message."""

# By their first bytes, whatever a transcript calls them. SVG is not among them: it is text, and could hold a secret.
_FORMATS = re.compile(rb"(?s)(?P<png>\x89PNG)|(?P<jpeg>\xff\xd8\xff)|(?P<gif>GIF8)|(?P<webp>RIFF....WEBP)")


def worth_keeping(pictures: Iterable[bytes]) -> tuple[bytes, ...]:
    kept, room = [], MAX_BYTES
    for data in pictures:
        if _FORMATS.match(data) and len(data) <= room:
            kept.append(data)
            room -= len(data)
    return tuple(kept)


def attach(db: Database, message: int, pictures: Iterable[bytes]) -> bool:
    """Whether any was new to the message. Those that it has stay, though the setting be off by now."""
    before = db.total_changes()
    for place, data in enumerate(pictures):
        hash = hashlib.sha256(data).digest()
        if not db.value("SELECT 1 FROM image_use WHERE message = ? AND place = ?", message, place):
            db.execute("INSERT OR IGNORE INTO image (hash, data) VALUES (?, ?)", (hash, data))
            db.execute("INSERT INTO image_use VALUES (?, ?, ?)", (message, place, hash))
    return db.total_changes() > before


def of_message(db: apsw.Connection, message: int) -> tuple[bytes, ...]:
    select = "SELECT data FROM image_use JOIN image USING (hash) WHERE message = ? ORDER BY place"
    return tuple(data for (data,) in db.execute(select, (message,)).fetchall() if isinstance(data, bytes))


def of_session(db: Database, session: int) -> list[Image]:
    select = """SELECT idx, data FROM message JOIN image_use ON message = message.key JOIN image USING (hash)
                WHERE session = ? AND idx NOT NULL ORDER BY idx, place"""
    rows = ((index, _FORMATS.match(data), data) for index, data in db.rows(select, session))
    return [Image(index, f"image/{format.lastgroup}", data) for index, format, data in rows if format]
