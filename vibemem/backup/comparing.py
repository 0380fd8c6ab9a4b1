"""Which messages of a snapshot, or of what was rescued from a damaged file, the database lacks."""

from collections import Counter
from collections.abc import Iterator

from vibemem.store import flags
from vibemem.store.bodies import unpack
from vibemem.store.database import Database
from vibemem.store.duplicates import original_of
from vibemem.store.rereading import draft_of
from vibemem.store.rows import make_rows
from vibemem.store.versions import StoredCopy, is_familiar
from vibemem.store.wordings import covers
from vibemem.text.scrub import Scrubber


def is_whole(db: Database, copy: StoredCopy) -> bool:
    return bool(db.value("SELECT count(*) FROM message WHERE copy = ?", copy.key) == copy.messages)


def descends(db: Database, copy: StoredCopy, earlier: StoredCopy) -> bool:
    """Whether `copy` is `earlier` or was made from it, so that whatever it lacks was taken out on purpose.

    A higher generation does not show that for this machine's own copy, which goes on counting in a backup.
    """
    if not earlier.generation or copy.generation < earlier.generation or not is_whole(db, copy):
        return False
    if copy.generation == earlier.generation:
        return copy.version == earlier.version
    return copy.writer != db.meta("host") or is_familiar(db, copy.key, earlier.version)


def lacking_messages(db: Database, other: Database, theirs: StoredCopy, scrubber: Scrubber) -> Iterator[int]:
    """The keys of those that no copy of the session in `db` has, under any id, redacted or in a fuller form."""
    ours = db.rows(
        "SELECT id, digest, key FROM message WHERE session IN (SELECT key FROM session WHERE id IN (?, ?))",
        theirs.id,
        original_of(theirs.id),  # into which a conflict copy may have been folded since
    )
    offered = other.rows("SELECT id, digest, key FROM message WHERE copy = ? ORDER BY seq", theirs.key)
    held, key_of = {row[:2] for row in ours}, {id: key for id, _, key in ours}
    unmatched = Counter(digest for _, digest in held.difference(row[:2] for row in offered))

    def is_held_otherwise(key: int) -> bool:
        [row] = make_rows(scrubber, [draft_of(other, key)])
        if unmatched[row.digest]:
            unmatched[row.digest] -= 1
            return True
        namesake = draft_of(db, key_of[row.id]) if row.id in key_of else None
        return bool(
            namesake and (row.flags & ~namesake.flags & flags.PREVIEW or covers(namesake.text, unpack(row.body)))
        )

    for id, digest, key in offered:
        if (id, digest) not in held and not (held and is_held_otherwise(key)):
            yield key
