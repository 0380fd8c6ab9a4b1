"""Turning stored messages back into drafts, for whoever stores them anew."""

from collections.abc import Iterator

from xxhash import xxh3_64_digest

from vibemem.base.errors import DamagedError
from vibemem.store import details, images, requests
from vibemem.store.addresses import KIND_BITS
from vibemem.store.bodies import unpack
from vibemem.store.database import Database
from vibemem.store.environments import WITH_ENVIRONMENT, Environment
from vibemem.store.rows import Draft, digest_of

_PAGE = 200
_PAGE_BYTES = 4 << 20


def pages_of(db: Database, copy: int) -> Iterator[list[Draft]]:
    """A copy's messages in order. No cursor is open between two pages, so the caller may write."""
    page: list[Draft] = []
    size = 0
    for key in db.column("SELECT key FROM message WHERE copy = ? ORDER BY seq", copy):
        page.append(draft_of(db, key))
        size += page[-1].size
        if len(page) >= _PAGE or size > _PAGE_BYTES:
            yield page
            page, size = [], 0
    if page:
        yield page


def sample_of(db: Database, size: int) -> list[Draft]:
    """About `size` messages, spread evenly, or all if there are fewer."""
    keys = db.column("SELECT key FROM message")
    return [draft_of(db, key) for key in keys[:: max(1, len(keys) // size)][:size]]


def fingerprints(db: Database, copy: int) -> list[bytes]:
    """For each message in order, a hash of all that travels of it."""
    riding = requests.by_message(db, copy)
    rows = db.execute(
        f"""SELECT key, id, digest, time, call, flags, exit_status, details, branch, folder, model,
                   (SELECT group_concat(written || path, char(10)) FROM touch WHERE message = message.key),
                   (SELECT group_concat(hex(hash)) FROM image_use WHERE message = message.key)
            FROM {WITH_ENVIRONMENT} WHERE message.copy = ? ORDER BY seq, key""",
        (copy,),
    )
    return [xxh3_64_digest(ascii((row, riding.get(key))).encode()) for key, *row in rows]


def is_intact(kind: object, tool: object, digest: object, body: object) -> bool:
    """Whether the text is what was stored. SQLite's checks do not notice damage inside a value."""
    if kind not in KIND_BITS or not isinstance(body, str | bytes):
        return False
    try:
        return digest_of(kind, tool, unpack(body).encode()) == digest
    except DamagedError:
        return False


def draft_of(db: Database, key: int) -> Draft:
    [(id, kind, body, time, tool, call, flags, exit_status, packed, *environment)] = db.rows(
        f"""SELECT id, kind, body, time, tool, call, flags, exit_status, details, branch, folder, model
            FROM {WITH_ENVIRONMENT} WHERE key = ?""",
        key,
    )
    text, touches = unpack(body), tuple(db.rows("SELECT written, path FROM touch WHERE message = ?", key))
    structure = exit_status, details.unpack(packed, text), Environment(*environment), images.of_message(db, key)
    return Draft(id, kind, text, time, tool, call, flags, touches, *structure)
